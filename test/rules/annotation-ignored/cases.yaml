parts:
  - &gpu {limits: {nvidia.com/gpu: 1}}
  - &trainer {name: trainer, command: [python, train.py], resources: *gpu}

pod: &pod {containers: [*trainer]}

cases:
  passes good ones:
    metadata:
      annotations: {lastcall.dev/grace-period: "60", lastcall.dev/skip: "pre-stop, init-shim", lastcall.dev/release-after: 5m}
    pod: *pod
    findings: []
  an unknown key:
    {metadata: {annotations: {lastcall.dev/grace: "60"}}, pod: *pod, findings: [warn /metadata/annotations/lastcall.dev~1grace]}
  a grace period with a unit:
    {metadata: {annotations: {lastcall.dev/grace-period: 2m}}, pod: *pod, findings: &grace [warn /metadata/annotations/lastcall.dev~1grace-period]}
  a grace period that the spec overrides:
    metadata: {annotations: {lastcall.dev/grace-period: "90"}}
    pod: {<<: *pod, terminationGracePeriodSeconds: 60}
    findings: *grace
    says: 60 s wins
  an unknown rule, quoted harmlessly:
    metadata: {annotations: {lastcall.dev/skip: "\e[2J"}}
    pod: *pod
    findings: [warn /metadata/annotations/lastcall.dev~1skip]
    says: '"\x1b[2J"'
  an unknown container:
    {metadata: {annotations: {lastcall.dev/stop-last: logs}}, pod: *pod, findings: [warn /metadata/annotations/lastcall.dev~1stop-last]}
  a duration with no unit:
    {metadata: {annotations: {lastcall.dev/collect-after: "5"}}, pod: *pod, findings: [warn /metadata/annotations/lastcall.dev~1collect-after]}
  a mistyped opt-out:
    {metadata: {labels: {lastcall.dev/inject: "false"}}, pod: *pod, findings: [warn /metadata/labels/lastcall.dev~1inject]}
  an unknown policy:
    metadata: {annotations: {lastcall.dev/replacement-policy: failed}}
    job: {template: {spec: *pod}}
    findings: [warn /metadata/annotations/lastcall.dev~1replacement-policy]
  on a workload and not its template:
    metadata: {annotations: {lastcall.dev/grace-period: "90"}}
    job: {template: {spec: *pod}}
    findings: *grace
    says: Move it to the pod template

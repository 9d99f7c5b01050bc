parts:
  - &gpu {limits: {nvidia.com/gpu: 1}}
  - &trainer {name: trainer, command: [python, train.py], resources: *gpu}

cases:
  passes the maximum:
    {pod: {terminationGracePeriodSeconds: 3600, containers: [*trainer]}, findings: []}
  rejects more:
    {pod: {terminationGracePeriodSeconds: 3601, containers: [*trainer]}, findings: [reject /spec/terminationGracePeriodSeconds]}
  follows the config:
    {config: {gracePeriod: {maxSeconds: 7200}}, pod: {terminationGracePeriodSeconds: 7200, containers: [*trainer]}, findings: []}
  rejects what the annotation will set:
    injection: all
    metadata: {annotations: {lastcall.dev/grace-period: "9000"}}
    pod: {containers: [*trainer]}
    findings: [reject /spec/terminationGracePeriodSeconds]

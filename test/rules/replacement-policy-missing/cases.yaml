parts:
  - &gpu {limits: {nvidia.com/gpu: 1}}
  - &trainer {name: trainer, command: [python, train.py], resources: *gpu}

template: &template {spec: {containers: [*trainer]}}

cases:
  warns of the default:
    {job: {template: *template}, findings: [warn /spec/podReplacementPolicy]}
  passes Failed:
    {job: {podReplacementPolicy: Failed, template: *template}, findings: []}
  passes a podFailurePolicy:
    {job: {podFailurePolicy: {}, template: *template}, findings: []}
  passes a confirmed default:
    {metadata: {annotations: {lastcall.dev/replacement-policy: TerminatingOrFailed}}, job: {template: *template}, findings: []}
  passes what injection will mend:
    {injection: all, job: {template: *template}, findings: []}
  finds the Job in a CronJob:
    object: {apiVersion: batch/v1, kind: CronJob, spec: {jobTemplate: {spec: {template: *template}}}}
    findings: [warn /spec/jobTemplate/spec/podReplacementPolicy]

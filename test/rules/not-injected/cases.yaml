parts:
  - &trainer {name: trainer, command: [python, train.py], resources: {limits: {nvidia.com/gpu: 1}}}
  - &template {spec: {containers: [*trainer]}}

cases:
  a pod:
    {injection: all, pod: {containers: [*trainer]}, findings: [warn /spec]}
  a Job:
    {injection: all, job: {template: *template}, findings: [warn /spec]}
  not a template, whose pods are yet to come:
    {injection: all, object: {apiVersion: apps/v1, kind: Deployment, spec: {template: *template}}, findings: []}
  not a pod that lastcall declined:
    {injection: all, pod: {hostPID: true, containers: [*trainer]}, findings: []}
  not where injection is off:
    {pod: {containers: [*trainer]}, findings: []}

parts:
  - &gpu {limits: {nvidia.com/gpu: 1}}
  - &trainer {name: trainer, command: [python, train.py], resources: *gpu}

cases:
  warns of 0:
    {pod: {terminationGracePeriodSeconds: 0, containers: [*trainer]}, findings: [warn /spec/terminationGracePeriodSeconds]}
  knows that a negative value becomes 1:
    {pod: {terminationGracePeriodSeconds: -1, containers: [*trainer]}, findings: []}
  can be raised:
    config: {validators: {grace-period-zero: reject}}
    pod: {terminationGracePeriodSeconds: 0, containers: [*trainer]}
    findings: [reject /spec/terminationGracePeriodSeconds]

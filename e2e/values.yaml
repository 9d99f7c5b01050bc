# lastcall runs on the control plane, so that a scenario can take the worker away.
webhook:
  # A cluster under emulation answers slowly.
  timeoutSeconds: 25
  nodeSelector: &control-plane
    node-role.kubernetes.io/control-plane: ""
  tolerations: &tolerations
    - {key: node-role.kubernetes.io/control-plane, operator: Exists}
reaper:
  nodeSelector: *control-plane
  tolerations: *tolerations
config:
  reaper:
    handBackAfterSeconds: 10

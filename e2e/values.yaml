# lastcall runs on the control plane, so that a scenario can take the worker away. The times
# allow for a cluster under emulation, where kube-proxy can take many seconds to drop an endpoint.
webhook:
  timeoutSeconds: 25
  shutdownDelaySeconds: 30
  nodeSelector: &control-plane
    node-role.kubernetes.io/control-plane: ""
  tolerations: &tolerations
    - {key: node-role.kubernetes.io/control-plane, operator: Exists}
reaper:
  nodeSelector: *control-plane
  tolerations: *tolerations
config:
  preStop:
    drainSeconds: 30
  reaper:
    handBackAfterSeconds: 10

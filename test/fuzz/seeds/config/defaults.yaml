version: 1
namespace: lastcall
excludedNamespaces: []
gracePeriod:
  seconds: 120
  maxSeconds: 3600
preStop:
  drainSeconds: 5
shim:
  imagePullPolicy: IfNotPresent
  imagePullSecrets: []
  imageVolume: false
  hook: true
  skipContainers: []
accelerators:
  resources: []
  ignore: []
mutators:
  grace-period: true
  pre-stop: true
  init-shim: true
  replacement-policy: true
validators:
  grace-period-missing: reject
  grace-period-too-long: reject
  signal-path-missing: reject
  pre-stop-exceeds-grace: reject
  grace-period-zero: warn
  replacement-policy-missing: warn
  launcher-cuts-grace: warn
rejectOwned: false
reaper:
  handBackAfterSeconds: 60
  brake: {nodes: 3}

parts:
  - &gpu {limits: {nvidia.com/gpu: 1}}
  - &trainer {name: trainer, command: [python, train.py], resources: *gpu}

cases:
  installs with the main container's resources, under restricted:
    pod:
      containers:
        - {name: logs, resources: {limits: {memory: 16Mi}}}
        - {name: a, resources: {requests: {cpu: 1}, limits: {cpu: 2, memory: 1Gi, nvidia.com/gpu: 1, amd.com/gpu: 0}}}
    admitted:
      /spec/volumes: [{name: lastcall-shim, emptyDir: {medium: Memory, sizeLimit: 4Mi}}]
      /spec/initContainers/0/command: [/lastcall-init, --install, /.lastcall]
      /spec/initContainers/0/resources:
        limits: {cpu: 2, memory: 1Gi, amd.com/gpu: 0}
        requests: {cpu: 1, memory: 1Gi, amd.com/gpu: 0}
      /spec/initContainers/0/securityContext:
        allowPrivilegeEscalation: false
        capabilities: {drop: [ALL]}
        readOnlyRootFilesystem: true
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
  asks for nothing in a BestEffort pod:
    pod: {containers: [*trainer]}
    admitted: {/spec/initContainers/0/resources: {}}
  picks a user where the pod's is root:
    pod: {securityContext: {runAsUser: 0}, containers: [*trainer]}
    admitted: {/spec/initContainers/0/securityContext/runAsUser: 65532}
  adds the pull secrets that are missing:
    config: {shim: {image: "registry.example/lastcall:1", imagePullSecrets: [own, shared]}}
    pod: {imagePullSecrets: [{name: shared}], containers: [*trainer]}
    admitted: {/spec/imagePullSecrets: [{name: shared}, {name: own}], /spec/initContainers/0/image: "registry.example/lastcall:1"}
  uses an image volume:
    config: {shim: {image: "lastcall:1", imageVolume: true}}
    pod: {containers: [*trainer]}
    admitted: {/spec/initContainers: null, /spec/volumes/0/image: {reference: "lastcall:1", pullPolicy: IfNotPresent}}
  uses an emptyDir all the same where a helper must wait:
    config: {shim: {imageVolume: true}}
    pod: {containers: [*trainer, {name: logs}]}
    admitted: {/spec/initContainers/0/name: lastcall-install, /spec/volumes/0/image: null}
  restores the installer in a copy that lost it:
    pod:
      volumes: [{name: lastcall-shim, emptyDir: {medium: Memory}}]
      containers:
        - {name: a, command: [/.lastcall/lastcall-init, --, app], volumeMounts: [{name: lastcall-shim, mountPath: /.lastcall}]}
    admitted: {/spec/initContainers/0/name: lastcall-install, /spec/containers/0/command/2: app, /spec/volumes/1: null}
  takes back what a LimitRange gave the installer:
    pod:
      volumes: [{name: lastcall-shim, emptyDir: {medium: Memory}}]
      initContainers: [{name: lastcall-install, command: [/lastcall-init], resources: {limits: {nvidia.com/gpu: 4}}}]
      containers: [*trainer]
    admitted: {/spec/initContainers/0/resources: *gpu}

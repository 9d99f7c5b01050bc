parts:
  - &gpu {limits: {nvidia.com/gpu: 1}}
  - &trainer {name: trainer, command: [python, train.py], resources: *gpu}

cases:
  torchrun in a script:
    pod: {terminationGracePeriodSeconds: 120, containers: [{<<: *trainer, command: [bash, -c, cd /app && torchrun x.py | tee log]}]}
    findings: &warned [warn /spec/containers/0/command]
    says: Pass --shutdown-timeout 115
  torchrun within its own limit:
    {pod: {terminationGracePeriodSeconds: 45, containers: [{<<: *trainer, command: [torchrun]}]}, findings: []}
  torchrun with the option:
    {injection: all, pod: {containers: [{<<: *trainer, command: [torchrun, --shutdown_timeout=100]}]}, findings: []}
  torchrun with the variable:
    injection: all
    pod: {containers: [{<<: *trainer, command: [torchrun], env: [{name: TORCH_ELASTIC_SHUTDOWN_TIMEOUT, value: "100"}]}]}
    findings: []
  vLLM as a module:
    {pod: {containers: [{<<: *trainer, command: [python, -m, vllm.entrypoints.openai.api_server]}]}, findings: *warned}
  vLLM by its image:
    {pod: {containers: [{name: a, image: "vllm/vllm-openai:latest", resources: *gpu}]}, findings: *warned}
  Ray:
    pod: {containers: [{<<: *trainer, command: [bash, -lc, ulimit -n 65536; ray start --block]}]}
    findings: *warned
    says: RAY_GRACEFUL_SHUTDOWN_DRAIN_TIMEOUT_S
  not other uses of the names:
    {injection: all, pod: {containers: [{<<: *trainer, command: [sh, -c, pip install gunicorn vllm; ray job submit]}]}, findings: []}
  gunicorn with its options in the environment:
    injection: all
    pod: {containers: [{<<: *trainer, command: [gunicorn], env: [{name: GUNICORN_CMD_ARGS, value: --graceful-timeout 110}]}]}
    findings: []
  mpirun in a launcher that has no accelerator itself:
    object:
      apiVersion: kubeflow.org/v2beta1
      kind: MPIJob
      spec:
        mpiReplicaSpecs:
          Launcher: {template: {spec: {containers: [{name: launcher, command: [mpirun]}]}}}
          Worker: {template: {spec: {containers: [*trainer]}}}
    findings: [warn /spec/mpiReplicaSpecs/Launcher/template/spec/containers/0/command]

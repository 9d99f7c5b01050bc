# Workloads that lastcall leaves alone in part, or cannot mend.
apiVersion: v1
kind: Pod
metadata:
  name: profiler
  namespace: tools
spec:
  hostPID: true
  containers:
  - name: profiler
    image: profiler
    resources: {limits: {nvidia.com/gpu: 1}}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: patient
spec:
  template:
    spec:
      terminationGracePeriodSeconds: 86400
      initContainers:
      - {name: fetch, image: fetcher, command: [fetch]}
      containers:
      - name: istio-proxy
        image: proxy
      - name: trainer
        image: trainer
        env: [{name: RANK, value: "0"}]
        command:
        - bash
        - -c
        - |
          source /env
          torchrun train.py
        - bash
        - --
        resources: {limits: {nvidia.com/gpu: 8}}
---
apiVersion: batch/v1
kind: Job
metadata:
  generateName: defaults-
spec:
  podReplacementPolicy: TerminatingOrFailed
  template:
    spec:
      terminationGracePeriodSeconds: 30
      volumes:
      containers:
      - name: trainer
        image: trainer
        command: [python, train.py]
        resources: {limits: {google.com/tpu: 4}}

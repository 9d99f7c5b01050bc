# A pod that passes `lastcall check` as written: it states its grace period, and its program
# is PID 1 and stops on SIGTERM.
apiVersion: v1
kind: Pod
metadata:
  name: embedder
  annotations:
    lastcall.dev/handles-sigterm: embedder
spec:
  terminationGracePeriodSeconds: 90
  restartPolicy: Never
  containers:
  - name: embedder
    image: example.com/ml/embedder:3.1
    command: [python, embed.py]
    resources:
      limits:
        amd.com/gpu: 1

# A custom resource whose author has chosen a grace period. The uploader is told to stop only
# when the trainer has ended, so that it ships the last checkpoint.
apiVersion: jobset.x-k8s.io/v1alpha2
kind: JobSet
metadata:
  name: pretrain
spec:
  failurePolicy:
    maxRestarts: 10
  replicatedJobs:
  - name: slice
    replicas: 2
    template:
      spec:
        parallelism: 4
        completions: 4
        backoffLimit: 0
        template:
          metadata:
            annotations:
              lastcall.dev/stop-last: uploader
          spec:
            terminationGracePeriodSeconds: 300
            restartPolicy: Never
            containers:
            - name: trainer
              image: example.com/ml/jax-trainer:0.7
              command: [sh, -c, ./prepare.sh && python pretrain.py --out /scratch]
              resources:
                limits:
                  google.com/tpu: 4
              volumeMounts: &scratch
              - name: scratch
                mountPath: /scratch
            - name: uploader
              image: example.com/ml/uploader:1.2
              command: [upload, --watch, /scratch]
              volumeMounts: *scratch
            volumes:
            - name: scratch
              emptyDir: {}

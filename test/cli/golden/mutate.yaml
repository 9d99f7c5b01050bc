apiVersion: batch/v1
kind: Job
metadata:
  name: finetune
  annotations:
    lastcall.dev/applied: replacement-policy
spec:
  backoffLimit: 4
  template:
    spec:
      restartPolicy: Never
      containers:
      - name: trainer
        image: example.com/ml/trainer:2.4
        command:
        - bash
        - -c
        - python train.py --checkpoint-dir /checkpoints | tee train.log
        resources:
          limits:
            nvidia.com/gpu: 8
        volumeMounts:
        - name: checkpoints
          mountPath: /checkpoints
      volumes:
      - name: checkpoints
        persistentVolumeClaim:
          claimName: finetune-checkpoints
    metadata:
      annotations:
        lastcall.dev/fail-on-stop: "true"
  podReplacementPolicy: Failed

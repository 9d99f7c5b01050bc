# A GPU training Job as most people write one. Evict its pod, and bash dies without passing the
# signal on, so the checkpoint is lost; the next pod starts while this one still holds the GPUs.
apiVersion: batch/v1
kind: Job
metadata:
  name: finetune
spec:
  backoffLimit: 4
  template:
    spec:
      restartPolicy: Never
      containers:
      - name: trainer
        image: example.com/ml/trainer:2.4
        command: [bash, -c, python train.py --checkpoint-dir /checkpoints | tee train.log]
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

# A model server that runs its image's own entrypoint. It gets the hook in place of a wrapped
# command, and drains before it stops. The Service is no workload and passes through.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: chat
spec:
  replicas: 2
  selector:
    matchLabels: {app: chat}
  template:
    metadata:
      labels: {app: chat}
    spec:
      containers:
      - name: server
        image: example.com/ml/model-server:1.9
        args: [--model, /models/chat-8b, --port, "8000"]
        ports:
        - containerPort: 8000
        readinessProbe:
          httpGet: {path: /health, port: 8000}
        livenessProbe:
          httpGet: {path: /health, port: 8000}
          initialDelaySeconds: 300
        resources:
          requests: {cpu: "4", memory: 32Gi}
          limits: {memory: 32Gi, nvidia.com/gpu: 1}
---
apiVersion: v1
kind: Service
metadata:
  name: chat
spec:
  selector: {app: chat}
  ports:
  - port: 80
    targetPort: 8000

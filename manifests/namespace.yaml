apiVersion: v1
kind: Namespace
metadata:
  name: lastcall
  labels:
    app.kubernetes.io/name: lastcall
    pod-security.kubernetes.io/enforce: restricted

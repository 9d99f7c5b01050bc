apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "lastcall.metadata" (list . "webhook" "lastcall") | nindent 2 }}
data:
  config.yaml: |
    {{- include "lastcall.config" . | nindent 4 }}

{{- if not .Values.priorityClassName -}}
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  {{- include "lastcall.clusterMetadata" (list . "webhook" "lastcall") | nindent 2 }}
description: lastcall's own pods, which other pods pass through when they are created.
{{- /* The highest value outside the system classes, which some clusters keep to kube-system. */}}
value: 1000000000
{{- end }}

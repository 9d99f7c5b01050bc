{{- $inject := "lastcall.dev/inject" }}
{{- $everyPod := dict "key" $inject "operator" "In" "values" (list "enabled") }}
{{- if eq .Values.scope "all" }}
{{- $everyPod = dict "key" $inject "operator" "NotIn" "values" (list "disabled") }}
{{- end }}
{{- $entries := list (dict "name" "mutate" "path" "/mutate" "namespaces" (list $everyPod)) }}
{{- if eq .Values.scope "accelerators" }}
{{- $unlabelled := dict "key" $inject "operator" "NotIn" "values" (list "enabled" "disabled") }}
{{- $entries = append $entries (dict "name" "accelerators.mutate" "path" "/mutate/accelerators" "namespaces" (list $unlabelled) "acceleratorsOnly" true) }}
{{- end -}}
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  {{- include "lastcall.configurationMetadata" . | nindent 2 }}
webhooks:
  {{- range $entries }}
  - {{ include "lastcall.entry" (set . "root" $) | indent 4 | trim }}
    reinvocationPolicy: IfNeeded
    objectSelector:
      matchExpressions:
        - key: {{ $inject }}
          operator: NotIn
          values: [disabled]
    rules:
      {{- include "lastcall.rule" (list "" (list "pods")) | nindent 6 }}
      {{- include "lastcall.rule" (list "batch" (list "jobs")) | nindent 6 }}
    matchConditions:
      {{- include "lastcall.updateConditions" $ | nindent 6 }}
      {{- if .acceleratorsOnly }}
      {{- include "lastcall.acceleratorCondition" $ | nindent 6 }}
      {{- end }}
  {{- end }}

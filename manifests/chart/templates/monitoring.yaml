{{- $monitoring := .Values.monitoring }}

{{- if $monitoring.serviceMonitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "lastcall.metadata" (list . "monitoring" "lastcall") | nindent 2 }}
    {{- with $monitoring.serviceMonitor.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  {{- /* Each Service's name becomes the job label, which the alerts rely on. */}}
  selector:
    matchLabels:
      app.kubernetes.io/name: lastcall
  endpoints:
    - port: https
      scheme: https
      interval: {{ $monitoring.serviceMonitor.interval }}
      tlsConfig:
        serverName: lastcall.{{ .Release.Namespace }}.svc
        ca:
          secret:
            name: {{ include "lastcall.certificateSecret" . | quote }}
            key: ca.crt
    {{- if .Values.reaper.enabled }}
    - port: http
      interval: {{ $monitoring.serviceMonitor.interval }}
    {{- end }}
{{- end }}

{{- if $monitoring.prometheusRule.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "lastcall.metadata" (list . "monitoring" "lastcall") | nindent 2 }}
    {{- with $monitoring.prometheusRule.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  groups:
    {{- range (.Files.Get "files/alerts.yaml" | fromYaml).groups }}
    {{- if or $.Values.reaper.enabled (ne .name "lastcall-reaper") }}
    {{- list . | toYaml | nindent 4 }}
    {{- end }}
    {{- end }}
{{- end }}

{{- if $monitoring.dashboard.enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "lastcall.metadata" (list . "monitoring" "lastcall-dashboard") | nindent 2 }}
    {{- with $monitoring.dashboard.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
data:
  lastcall.json: |
    {{- .Files.Get "files/dashboard.json" | trim | nindent 4 }}
{{- end }}

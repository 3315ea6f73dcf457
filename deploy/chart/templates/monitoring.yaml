{{- $labels := merge (include "copas.labels" (dict "root" $) | fromYaml) .Values.monitoring.labels }}
{{- if .Values.monitoring.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ .Release.Name }}
  labels: {{- toYaml $labels | nindent 4 }}
spec:
  selector:
    matchLabels: {{- include "copas.labels" (dict "root" $ "component" "gateway") | nindent 6 }}
  endpoints:
    - port: http
      interval: 15s
      {{- if .Values.monitoring.sendToken }}
      authorization:
        credentials: { name: {{ include "copas.secretName" $ | quote }}, key: operator-token }
      {{- end }}
      relabelings:
        # One job for all clusters, so that an upgrade breaks no graph and fires no alert.
        - { action: replace, targetLabel: job, replacement: {{ include "copas.job" $ | quote }} }
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ .Release.Name }}
  labels: {{- toYaml $labels | nindent 4 }}
spec:
  {{- $alerts := .Files.Get "files/alerts.yaml" | fromYaml }}
  {{- if .Values.backup.enabled }}
  {{- $hours := printf "> %d\n" (int .Values.backup.lateHours) }}
  {{- $more := .Files.Get "files/backup-alert.yaml" | replace "> 13\n" $hours | fromYaml }}
  {{- $_ := set $alerts "groups" (concat $alerts.groups $more.groups) }}
  {{- end }}
  {{- with $url := .Values.monitoring.runbookUrl }}
  {{- range $alerts.groups }}{{ range .rules }}
  {{- $_ := set .annotations "runbook_url" (print $url "#" (lower .alert)) }}
  {{- end }}{{ end }}
  {{- end }}
  {{- toJson $alerts
    | replace `job=\"copas\"` (printf `job=\"%s\"` (include "copas.job" $))
    | fromJson | toYaml | nindent 2 }}
{{- end }}
{{- if .Values.monitoring.dashboard }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-dashboard
  labels:
    {{- toYaml $labels | nindent 4 }}
    grafana_dashboard: "1"
data:
  copas.json: {{ .Files.Get "files/dashboard.json" | quote }}
{{- end }}

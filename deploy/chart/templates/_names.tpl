{{/*
Templates about one cluster take `(dict "root" $ "cluster" ENTRY)`, with "component" where needed.
*/}}

{{- define "copas.clusterName" -}}
{{ .root.Release.Name }}-{{ .cluster.name }}
{{- end }}

{{- define "copas.image" -}}
{{ .root.Values.image.repository }}:{{ .cluster.tag }}
{{- end }}

{{- define "copas.secretName" -}}
{{ .Values.existingSecret | default .Release.Name }}
{{- end }}

{{/* The clusters that run, as a JSON list. A restore needs the store to itself. */}}
{{- define "copas.clusters" -}}
{{ .Values.backup.restoring | default false | ternary list .Values.clusters | toJson }}
{{- end }}

{{/* Nothing, or a path with a slash at its start and none at its end, as the server reads it. */}}
{{- define "copas.basePath" -}}
{{ with get .Values.settings "base-path" | trimAll "/" }}/{{ . }}{{ end }}
{{- end }}

{{/* "true" if the chart's Valkey can lose moves, and nobody has accepted that. */}}
{{- define "copas.lossUnaccepted" -}}
{{- $accepted := has (get .Values.settings "lossy-store" | toString | lower) (list "true" "1" "yes" "on") -}}
{{ if and .Values.valkey.enabled (ne .Values.valkey.appendfsync "always") (not $accepted) }}true{{ end }}
{{- end }}

{{/* The `job` label of this installation's metrics. */}}
{{- define "copas.job" -}}
{{ .Release.Namespace }}/{{ .Release.Name }}
{{- end }}

{{/* Not app.kubernetes.io/name, which KubeRay sets on its pods and selects them by. */}}
{{- define "copas.labels" -}}
app.kubernetes.io/part-of: copas
app.kubernetes.io/instance: {{ .root.Release.Name | quote }}
{{- with .component }}
app.kubernetes.io/component: {{ . }}
{{- end }}
{{- with .cluster }}
copas/cluster: {{ .name | quote }}
{{- end }}
{{- end }}

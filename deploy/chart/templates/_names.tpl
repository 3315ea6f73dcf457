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

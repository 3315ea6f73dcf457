{{- if not .Values.existingSecret }}
{{- $kept := (lookup "v1" "Secret" .Release.Namespace .Release.Name).data | default dict }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ .Release.Name }}
  labels: {{- include "copas.labels" (dict "root" $) | nindent 4 }}
  annotations:
    helm.sh/resource-policy: keep # Like the store's volume, it outlives an uninstall.
data:
  {{- range list "auth_token" "operator-token" "store-password" }}
  {{ . }}: {{ get $kept . | default (randAlphaNum 48 | b64enc) | quote }}
  {{- end }}
  {{- with .Values.storeUrl }}
  store-url: {{ b64enc . | quote }}
  {{- end }}
{{- end }}

# The gateways of every cluster. Readiness leaves only those of the active one.
apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}
  labels: {{- include "copas.labels" (dict "root" $) | nindent 4 }}
spec:
  selector: {{- include "copas.labels" (dict "root" $ "component" "gateway") | nindent 4 }}
  ports:
    - { name: http, port: 8000, targetPort: http }
{{- with .Values.ingress }}
{{- if .host }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: {{ $.Release.Name }}
  labels: {{- include "copas.labels" (dict "root" $) | nindent 4 }}
  annotations: {{- toYaml .annotations | nindent 4 }}
spec:
  {{- with .className }}
  ingressClassName: {{ . | quote }}
  {{- end }}
  {{- if .tls }}
  tls:
    - hosts: [{{ .host | quote }}]
      secretName: {{ .tlsSecret | default (print $.Release.Name "-tls") | quote }}
  {{- end }}
  rules:
    - host: {{ .host | quote }}
      http:
        paths:
          {{- range $type, $paths := $.Files.Get "files/public-paths.yaml" | fromYaml }}
          {{- range $paths }}
          - path: {{ . }}
            pathType: {{ $type }}
            backend:
              service: { name: {{ $.Release.Name }}, port: { name: http } }
          {{- end }}
          {{- end }}
{{- end }}
{{- end }}

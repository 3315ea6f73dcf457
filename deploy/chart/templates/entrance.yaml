{{- $base := include "copas.basePath" . }}
{{- $public := $.Files.Get "files/public-paths.yaml" | fromYaml }}
{{- if $base }}
{{- /* The base path without its slash, which leads to the first page. */}}
{{- $_ := set $public "Exact" (append $public.Exact "") }}
{{- end }}
# The gateways of every cluster. Readiness leaves only those of the active one.
apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}
  labels: {{- include "copas.labels" (dict "root" $) | nindent 4 }}
  {{- with .Values.service.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  selector: {{- include "copas.labels" (dict "root" $ "component" "gateway") | nindent 4 }}
  ports:
    - name: http
      port: 8000
      targetPort: http
      {{- with .Values.service.appProtocol }}
      appProtocol: {{ . | quote }}
      {{- end }}
{{- with .Values.ingress }}
{{- if .host }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: {{ $.Release.Name }}
  labels: {{- include "copas.labels" (dict "root" $) | nindent 4 }}
  {{- /* Traefik would serve plain HTTP as well, with seats' tokens in clear. */}}
  {{- $onlyTls := .tls | ternary (dict "traefik.ingress.kubernetes.io/router.tls" "true") dict }}
  annotations: {{- merge (dict) .annotations $onlyTls | toYaml | nindent 4 }}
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
          {{- range $type, $paths := $public }}
          {{- range $paths }}
          - path: {{ $base }}{{ . }}
            {{- /* Some releases of ingress-nginx refuse a dot in a path of any other type. */}}
            pathType: {{ contains "." . | ternary "ImplementationSpecific" $type }}
            backend:
              service: { name: {{ $.Release.Name }}, port: { name: http } }
          {{- end }}
          {{- end }}
{{- end }}
{{- end }}
{{- if .Values.httpRoute.host }}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  name: {{ .Release.Name }}
  labels: {{- include "copas.labels" (dict "root" $) | nindent 4 }}
  {{- with .Values.httpRoute.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  parentRefs: {{- toYaml .Values.httpRoute.parentRefs | nindent 4 }}
  hostnames: [{{ .Values.httpRoute.host | quote }}]
  rules:
    {{- range $type, $paths := dict "Exact" $public.Exact "PathPrefix" $public.Prefix }}
    {{- /* Before its release 1.2, the Gateway API allows a rule eight matches. */}}
    {{- range chunk 8 $paths }}
    - backendRefs:
        - { name: {{ $.Release.Name }}, port: 8000 }
      matches:
        {{- range . }}
        - path: { type: {{ $type }}, value: {{ print $base . | quote }} }
        {{- end }}
    {{- end }}
    {{- end }}
{{- end }}

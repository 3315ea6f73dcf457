{{/* What the pods share. Together these meet the "restricted" Pod Security Standard. */}}

{{- define "copas.podSecurity" -}}
# Kubernetes would otherwise set COPAS_PORT=tcp://... for a Service named copas.
enableServiceLinks: false
securityContext:
  runAsNonRoot: true
  runAsUser: 10001
  runAsGroup: 10001
  fsGroup: 10001
  seccompProfile:
    type: RuntimeDefault
{{- with .Values.image.pullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ . | quote }}
  {{- end }}
{{- end }}
{{- end }}

{{- define "copas.containerSecurity" -}}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities:
    drop: [ALL]
{{- end }}

{{- define "copas.container" -}}
image: {{ include "copas.image" . | quote }}
imagePullPolicy: {{ .root.Values.image.pullPolicy }}
{{ include "copas.containerSecurity" . }}
{{- end }}

{{/* Takes (list $ VARIABLE KEY). */}}
{{- define "copas.secretVariable" -}}
- name: {{ index . 1 }}
  valueFrom:
    secretKeyRef:
      name: {{ include "copas.secretName" (first .) }}
      key: {{ index . 2 }}
{{- end }}

{{/* The kubelet keeps the file up to date, so the token can change under a running pod. */}}
{{- define "copas.operatorVariables" -}}
- { name: COPAS_OPERATOR_TOKEN_FILE, value: /etc/copas/operator/token }
{{- end }}

{{- define "copas.operatorMount" -}}
- { name: operator-token, mountPath: /etc/copas/operator, readOnly: true }
{{- end }}

{{- define "copas.operatorVolume" -}}
- name: operator-token
  secret:
    secretName: {{ include "copas.secretName" . }}
    items:
      - { key: operator-token, path: token }
{{- end }}

{{- define "copas.storeVariables" -}}
{{- if .Values.valkey.enabled -}}
{{ include "copas.secretVariable" (list $ "STORE_PASSWORD" "store-password") }}
- { name: COPAS_STORE, value: "redis://:$(STORE_PASSWORD)@{{ .Release.Name }}-store:6379/0" }
{{- else -}}
{{ include "copas.secretVariable" (list $ "COPAS_STORE" "store-url") }}
{{- end }}
{{- end }}

{{/* For the pods that open the store: gateways, the head (for the directory), workers, backups. */}}
{{- define "copas.storeCaFolder" -}}
/etc/copas/store-ca
{{- end }}

{{- define "copas.storeCaMount" -}}
{{- if .Values.storeCaSecret -}}
- { name: store-ca, mountPath: {{ include "copas.storeCaFolder" . }}, readOnly: true }
{{- end }}
{{- end }}

{{- define "copas.storeCaVolume" -}}
{{- with .Values.storeCaSecret -}}
- name: store-ca
  secret:
    secretName: {{ . | quote }}
    items: # The same Secret may hold the store's private key.
      - { key: ca.crt, path: ca.crt }
{{- end }}
{{- end }}

{{/* For the cluster autoscaler and Karpenter, which otherwise move pods to free a node. */}}
{{- define "copas.stayPut" -}}
cluster-autoscaler.kubernetes.io/safe-to-evict: "false"
karpenter.sh/do-not-disrupt: "true"
{{- end }}

{{/* Without this, the cluster autoscaler never removes the node of a pod that has an emptyDir. */}}
{{- define "copas.mayMove" -}}
cluster-autoscaler.kubernetes.io/safe-to-evict: "true"
{{- end }}

{{- define "copas.rayEnvironment" -}}
# Actors log to their pod's output, and not to files that nothing collects or deletes.
- { name: RAY_LOG_TO_STDERR, value: "1" }
- { name: RAY_BACKEND_LOG_JSON, value: "1" }
- { name: RAY_BACKEND_LOG_LEVEL, value: error }
- { name: RAY_LOGGER_LEVEL, value: warning }
{{- range $name, $value := .Values.ray.env }}
- { name: {{ $name | quote }}, value: {{ $value | quote }} }
{{- end }}
{{- end }}

{{/* For every Ray node but the head. */}}
{{- define "copas.waitForHead" -}}
- { name: RAY_gcs_rpc_server_reconnect_timeout_s, value: "{{ if .Values.head.storage }}600{{ else }}60{{ end }}" }
{{- end }}

{{/* Copas passes nothing through Ray's object store, so it gets little more than the minimum. */}}
{{- define "copas.objectStoreBytes" -}}
104857600
{{- end }}

{{/* A dead node's rooms are recovered by the head. On the store's node, it adds no second risk. */}}
{{- define "copas.besideStore" -}}
affinity:
  podAffinity:
    preferredDuringSchedulingIgnoredDuringExecution:
      - weight: 100
        podAffinityTerm:
          topologyKey: kubernetes.io/hostname
          labelSelector:
            matchLabels: {{- include "copas.labels" (dict "root" . "component" "store") | nindent 14 }}
{{- end }}

{{- define "copas.spread" -}}
topologySpreadConstraints:
  - maxSkew: 1
    topologyKey: kubernetes.io/hostname
    whenUnsatisfiable: ScheduleAnyway
    labelSelector:
      matchLabels: {{- include "copas.labels" . | nindent 8 }}
{{- end }}

{{- /* What values.schema.json cannot say. */}}
{{- if not .Values.image.repository }}
  {{- fail "Build deploy/Dockerfile, push it, and set image.repository to where you did. No image is published." }}
{{- end }}
{{- if and .Release.IsInstall .Values.ray.checkOperator }}
  {{- $definition := lookup "apiextensions.k8s.io/v1" "CustomResourceDefinition" "" "rayclusters.ray.io" }}
  {{- range ($definition.spec).versions }}
    {{- $options := dig "schema" "openAPIV3Schema" "properties" "spec" "properties" "autoscalerOptions" "properties" dict . }}
    {{- if and (eq .name "v1") $options (not (hasKey $options "command")) }}
      {{- fail "KubeRay's CRD is from before 1.7, and has no autoscalerOptions.command. Upgrade the operator, and its CRDs too: Helm leaves those as they are." }}
    {{- end }}
  {{- end }}
{{- end }}
{{- if and .Values.valkey.enabled .Values.storeUrl }}
  {{- fail "storeUrl names a second store: set valkey.enabled=false to use it." }}
{{- end }}
{{- if not (or .Values.valkey.enabled .Values.storeUrl .Values.existingSecret) }}
  {{- fail "Rooms need a store that all pods share: enable valkey, or set storeUrl or existingSecret." }}
{{- end }}
{{- if and .Values.storeUrl .Values.existingSecret }}
  {{- fail "With existingSecret, put the store's URL in its store-url key, and not in storeUrl." }}
{{- end }}
{{- if and .Values.storeCaSecret .Values.valkey.enabled }}
  {{- fail "storeCaSecret is for a store of your own: the chart's Valkey has no TLS." }}
{{- end }}
{{- $caOption := printf "ssl_ca_certs=%s/ca.crt" (include "copas.storeCaFolder" .) }}
{{- $namesCa := .Values.storeUrl | replace "%2F" "/" | contains $caOption }}
{{- if and .Values.storeCaSecret .Values.storeUrl (not (and $namesCa (hasPrefix "rediss" .Values.storeUrl))) }}
  {{- fail (printf "With storeCaSecret, storeUrl must start with rediss:// or rediss+sentinel://, and have the option %s." $caOption) }}
{{- end }}
{{- if and $namesCa (not .Values.storeCaSecret) }}
  {{- fail "storeUrl names a CA that is not mounted: set storeCaSecret." }}
{{- end }}
{{- $limit := int64 (include "copas.storeLimitBytes" .Values) }}
{{- $maxmemory := int64 (include "copas.bytes" (include "copas.maxmemory" .Values)) }}
{{- if and .Values.valkey.enabled $limit (ge $maxmemory $limit) }}
  {{- fail "valkey.maxmemory must be under the pod's memory limit, or Valkey is killed before it is full." }}
{{- end }}
{{- /* Gateways would refuse a new store. One that is in use is served, with a warning. */}}
{{- if and .Release.IsInstall (include "copas.lossUnaccepted" .) }}
  {{- fail "With valkey.appendfsync: everysec, a power cut loses moves. Set it to always, or accept that with `lossy-store: true` under `settings`." }}
{{- end }}
{{- if and .Values.httpRoute.host (not .Values.httpRoute.parentRefs) }}
  {{- fail "An HTTPRoute needs a Gateway: name one in httpRoute.parentRefs." }}
{{- end }}
{{- if and (or .Values.backup.shell .Values.backup.restoring) (not .Values.backup.enabled) }}
  {{- fail "backup.shell and backup.restoring use the backups' volume: set backup.enabled." }}
{{- end }}
{{- $seen := dict }}
{{- range .Values.clusters }}
  {{- $name := include "copas.clusterName" (dict "root" $ "cluster" .) }}
  {{- if hasKey $seen .name }}
    {{- fail (printf "Two clusters are named %s." .name) }}
  {{- end }}
  {{- $_ := set $seen .name true }}
  {{- if not (regexMatch "^[a-z][a-z0-9-]{0,39}$" $name) }}
    {{- fail (printf "KubeRay cannot name things after %s: start with a letter, and use at most 40 letters, digits and dashes." $name) }}
  {{- end }}
  {{- if gt (int (.minWorkers | default $.Values.workers.min)) (int $.Values.workers.max) }}
    {{- fail (printf "Cluster %s starts with more workers than workers.max." .name) }}
  {{- end }}
  {{- if gt (int (.minGateways | default $.Values.gateways.min)) (int $.Values.gateways.max) }}
    {{- fail (printf "Cluster %s starts with more gateways than gateways.max." .name) }}
  {{- end }}
{{- end }}
{{- /* As with a values file from before an upgrade, which would stop every game. */}}
{{- $running := list }}
{{- $kept := false }}
{{- range (lookup "ray.io/v1" "RayCluster" .Release.Namespace "").items }}
  {{- $labels := .metadata.labels | default dict }}
  {{- if and (eq (get $labels "app.kubernetes.io/instance") $.Release.Name) (not .metadata.deletionTimestamp) }}
    {{- $running = append $running (get $labels "copas/cluster") }}
    {{- $kept = or $kept (hasKey $seen (last $running)) }}
  {{- end }}
{{- end }}
{{- if and $running (not $kept) }}
  {{- fail (printf "`clusters` keeps none of those that run (%s). Keep one until another is active, or uninstall first." (join ", " $running)) }}
{{- end }}

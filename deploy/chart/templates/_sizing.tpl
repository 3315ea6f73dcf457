{{/*
Memory is requested in full and limited to the same, so that a pod is never evicted for using what
it was sized for. CPU has no limit, because a throttled actor stalls every room that it holds.
*/}}
{{- define "copas.resources" -}}
{{- $memory := div (mul .kib (add 100 .sizing.headroomPercent)) 102400 -}}
requests:
  cpu: {{ .cpu | quote }}
  memory: {{ $memory }}Mi
limits:
  memory: {{ $memory }}Mi
{{- end }}

{{- define "copas.workerResources" -}}
{{- if .workers.resources -}}
{{ toYaml .workers.resources }}
{{- else -}}
{{- $actor := add (mul .sizing.actorMiB 1024) (mul .rooms.perActor .sizing.packedRoomKiB) -}}
{{- $kib := add (mul .sizing.nodeMiB 1024) (mul .workers.actors $actor) -}}
{{ include "copas.resources" (dict "sizing" .sizing "cpu" .workers.cpus "kib" $kib) }}
{{- end }}
{{- end }}

{{- define "copas.thinkerResources" -}}
{{- if .thinkers.resources -}}
{{ toYaml .thinkers.resources }}
{{- else -}}
{{- $kib := mul (add .sizing.nodeMiB (mul .thinkers.perPod .sizing.thinkerMiB)) 1024 -}}
{{ include "copas.resources" (dict "sizing" .sizing "cpu" .thinkers.perPod "kib" $kib) }}
{{- end }}
{{- end }}

{{- define "copas.gatewayResources" -}}
{{- if .gateways.resources -}}
{{ toYaml .gateways.resources }}
{{- else -}}
{{- $idle := mul (add .sizing.nodeMiB .sizing.gatewayMiB) 1024 -}}
{{- $kib := add $idle (mul .gateways.sockets .sizing.socketKiB) -}}
{{ include "copas.resources" (dict "sizing" .sizing "cpu" .gateways.cpu "kib" $kib) }}
{{- end }}
{{- end }}

{{- define "copas.maxRooms" -}}
{{- $workers := max 1 (sub .workers.max 1) -}}
{{ int .rooms.max | default (mul $workers .workers.actors .rooms.perActor) }}
{{- end }}

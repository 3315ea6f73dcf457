{{- with .Values.loadtest }}
{{- if and .enabled (not $.Values.backup.restoring) }}
{{- $this := dict "root" $ "component" "loadtest" }}
{{- $pods := int (.pods | default 1) }}
{{- $wait := int (.startSeconds | default 60) }}
apiVersion: batch/v1
kind: Job
metadata:
  # A Job cannot be changed, so each revision runs its own.
  name: {{ $.Release.Name }}-loadtest-{{ $.Release.Revision }}
  labels: {{- include "copas.labels" $this | nindent 4 }}
spec:
  completionMode: Indexed
  completions: {{ $pods }}
  parallelism: {{ $pods }}
  # For each pod, so that one that misses a threshold does not end the others.
  backoffLimitPerIndex: 0
  {{- if not (or .scenario .flags) }}
  activeDeadlineSeconds: {{ add .seconds 900 $wait }}
  {{- end }}
  template:
    metadata:
      labels: {{- include "copas.labels" $this | nindent 8 }}
      annotations: {{- include "copas.stayPut" $ | nindent 8 }}
    spec:
      {{- include "copas.podSecurity" $ | nindent 6 }}
      automountServiceAccountToken: false
      restartPolicy: Never
      containers:
        - name: loadtest
          {{- include "copas.container" (dict "root" $ "cluster" (last $.Values.clusters)) | nindent 10 }}
          command:
            - sh
            - -ec
            - |
              until copas admin status; do sleep 5; done
              {{- if gt $pods 1 }}
              start={{ add (now | unixEpoch) $wait }}
              while [ "$start" -lt "$(($(date +%s) + 10))" ]; do start=$((start + {{ $wait }})); done
              set -- "$@" --start-at "$start" --generator "$((JOB_COMPLETION_INDEX + 1))/{{ $pods }}"
              {{- end }}
              {{- if .scenario }}
              scenario=$(mktemp -t scenario.XXXXXX)
              printf %s "$SCENARIO" > "$scenario"
              set -- "$@" --scenario "$scenario"
              {{- end }}
              exec copas loadtest --url "$COPAS_URL" --json - \
                --mode {{ .mode }} --rooms {{ int .rooms }} --seconds {{ int .seconds }} --pace {{ .pace }} "$@"
            - loadtest
            {{- range .flags }}
            - {{ toString . | quote }}
            {{- end }}
          env:
            {{- with .scenario }}
            - { name: SCENARIO, value: {{ quote . }} }
            {{- end }}
            - { name: COPAS_URL, value: "http://{{ $.Release.Name }}:8000{{ include "copas.basePath" $ }}" }
            {{- include "copas.operatorVariables" $ | nindent 12 }}
          resources: {{- toYaml .resources | nindent 12 }}
          volumeMounts:
            - { name: tmp, mountPath: /tmp }
            {{- include "copas.operatorMount" $ | nindent 12 }}
      volumes:
        - { name: tmp, emptyDir: {} }
        {{- include "copas.operatorVolume" $ | nindent 8 }}
{{- end }}
{{- end }}

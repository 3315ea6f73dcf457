{{- with .Values.loadtest }}
{{- if .enabled }}
{{- $this := dict "root" $ "component" "loadtest" }}
apiVersion: batch/v1
kind: Job
metadata:
  # A Job cannot be changed, so each revision runs its own.
  name: {{ $.Release.Name }}-loadtest-{{ $.Release.Revision }}
  labels: {{- include "copas.labels" $this | nindent 4 }}
spec:
  backoffLimit: 0
  activeDeadlineSeconds: {{ add .seconds 900 }}
  template:
    metadata:
      labels: {{- include "copas.labels" $this | nindent 8 }}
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
              exec copas loadtest --url "$COPAS_URL" \
                --mode {{ .mode }} --rooms {{ int .rooms }} --seconds {{ int .seconds }} --pace {{ .pace }}
          env:
            - { name: COPAS_URL, value: "http://{{ $.Release.Name }}:8000" }
            {{- include "copas.secretVariable" (list $ "COPAS_OPERATOR_TOKEN" "operator-token") | nindent 12 }}
          resources: {{- toYaml .resources | nindent 12 }}
          volumeMounts:
            - { name: tmp, mountPath: /tmp }
      volumes:
        - { name: tmp, emptyDir: {} }
{{- end }}
{{- end }}

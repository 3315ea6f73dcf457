{{- /* Takes (dict "root" $ "component" NAME "command" LIST "spec" FIELDS). */}}
{{- define "copas.backupPod" -}}
{{- $root := .root }}
{{- $backup := $root.Values.backup -}}
metadata:
  labels: {{- include "copas.labels" . | nindent 4 }}
  annotations: {{- include "copas.stayPut" $root | nindent 4 }}
spec:
  {{- include "copas.podSecurity" $root | nindent 2 }}
  {{- with $backup.scheduling }}{{ toYaml . | nindent 2 }}{{ end }}
  automountServiceAccountToken: false
  {{- toYaml .spec | nindent 2 }}
  containers:
    - name: {{ .component }}
      {{- include "copas.container" (dict "root" $root "cluster" (last $root.Values.clusters)) | nindent 6 }}
      command: {{ toJson .command }}
      env: {{- include "copas.storeVariables" $root | nindent 8 }}
        - { name: BACKUPS, value: /backups }
        - { name: COPAS_LOSSY_STORE, value: {{ get $root.Values.settings "lossy-store" | toString | quote }} }
      resources: {{- toYaml $backup.resources | nindent 8 }}
      volumeMounts:
        - { name: tmp, mountPath: /tmp }
        - { name: backups, mountPath: /backups }
        {{- include "copas.storeCaMount" $root | nindent 8 }}
  volumes:
    - { name: tmp, emptyDir: {} }
    - name: backups
      persistentVolumeClaim:
        claimName: {{ $backup.existingClaim | default (print $root.Release.Name "-backups") | quote }}
    {{- include "copas.storeCaVolume" $root | nindent 4 }}
{{- end }}

{{- if .Values.backup.enabled }}
{{- $backup := .Values.backup }}
{{- $byHand := or $backup.shell $backup.restoring | default false }}
{{- $this := dict "root" $ "component" "backup" }}
{{- if not $backup.existingClaim }}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {{ .Release.Name }}-backups
  labels: {{- include "copas.labels" $this | nindent 4 }}
  annotations:
    helm.sh/resource-policy: keep
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
spec:
  accessModes: [ReadWriteOnce]
  {{- with $backup.storageClass }}
  storageClassName: {{ . | quote }}
  {{- end }}
  resources:
    requests:
      storage: {{ $backup.storage | quote }}
{{- end }}
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: {{ .Release.Name }}-backup
  labels: {{- include "copas.labels" $this | nindent 4 }}
spec:
  schedule: {{ $backup.schedule | quote }}
  timeZone: Etc/UTC
  suspend: {{ $byHand }} # The other pod has the volume.
  concurrencyPolicy: Forbid
  jobTemplate:
    metadata:
      labels: {{- include "copas.labels" $this | nindent 8 }}
    spec:
      backoffLimit: 3
      podFailurePolicy:
        rules: # 3 is a copy that left out something damaged, as would every other try.
          - { action: FailJob, onExitCodes: { operator: In, values: [3] } }
      activeDeadlineSeconds: 1800 # One that hangs would hold back all the later ones.
      template:
        {{- $command := list "copas" "backup" "$(BACKUPS)" "--keep" (toString (int $backup.keep)) }}
        {{- $pod := dict "command" $command "spec" (dict "restartPolicy" "Never") }}
        {{- include "copas.backupPod" (merge $pod $this) | nindent 8 }}
{{- if not $byHand }}
{{- $script := `until copas backup "$BACKUPS" || [ $? = 3 ]; do sleep 10; done` }}
{{- $pod = dict "command" (list "sh" "-c" $script) "spec" (dict "restartPolicy" "Never") }}
{{- $template := include "copas.backupPod" (merge $pod $this) }}
---
# A first copy, as soon as a server has used the store. Many storage classes leave a volume Pending
# until a pod needs it, and `helm --wait` would wait for the schedule. A Job cannot be changed, so
# its name follows its pod, and each new image makes a copy too.
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ .Release.Name }}-backup-first-{{ sha256sum $template | trunc 8 }}
  labels: {{- include "copas.labels" $this | nindent 4 }}
spec:
  activeDeadlineSeconds: 3600
  template: {{- $template | nindent 4 }}
{{- else }}
{{- $this = dict "root" $ "component" "restore" }}
---
# For `kubectl exec`: to list the copies, take one away, or restore one.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}-restore
  labels: {{- include "copas.labels" $this | nindent 4 }}
spec:
  strategy: { type: Recreate } # One node at a time can mount the volume.
  selector:
    matchLabels: {{- include "copas.labels" $this | nindent 6 }}
  template:
    {{- $pod := dict "command" (list "sleep" "infinity") "spec" (dict "terminationGracePeriodSeconds" 1) }}
    {{- include "copas.backupPod" (merge $pod $this) | nindent 4 }}
{{- end }}
{{- end }}

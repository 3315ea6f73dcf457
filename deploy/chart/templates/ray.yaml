{{- range include "copas.clusters" . | fromJsonArray }}
{{- $this := dict "root" $ "cluster" . }}
{{- $head := merge (dict "component" "head") $this }}
{{- $worker := merge (dict "component" "worker") $this }}
{{- $thinker := merge (dict "component" "thinker") $this }}
{{- $name := include "copas.clusterName" $this }}
{{- $least := int (.minWorkers | default $.Values.workers.min) }}
{{- $replicas := $least }}
{{- $perPod := include "copas.thinkersPerPod" $.Values }}
{{- with lookup "ray.io/v1" "RayCluster" $.Release.Namespace $name }}
  {{- /* KubeRay leaves running pods as they are, so a new image would mix versions in one Ray. */}}
  {{- $running := (first .spec.headGroupSpec.template.spec.containers).image }}
  {{- if ne $running (include "copas.image" $this) }}
    {{- fail (printf "Cluster %s runs %s, and cannot change its image. Run deploy/upgrade.py, which adds a second entry to `clusters` and activates that." $this.cluster.name $running) }}
  {{- end }}
  {{- /* The autoscaler owns this number. */}}
  {{- $replicas = max $least (first .spec.workerGroupSpecs).replicas }}
{{- end }}
---
# The same guard for a tool that only renders the chart, and so finds nothing above. The API server
# refuses to change this, and Argo CD stops at a wave that fails.
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}-image-cannot-change
  labels: {{- include "copas.labels" $this | nindent 4 }}
  annotations:
    argocd.argoproj.io/sync-wave: "-1"
immutable: true
data:
  image: {{ include "copas.image" $this | quote }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}-keeper
  labels: {{- include "copas.labels" $this | nindent 4 }}
data:
  keeper.py: |
    {{- $.Files.Get "files/keeper.py" | nindent 4 }}
{{- with $.Values.head.storage }}
---
# Each cluster has its own, which goes with it. It holds no game, but does hold the store's URL.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {{ $name }}-head
  labels: {{- include "copas.labels" $head | nindent 4 }}
spec:
  accessModes: [ReadWriteOnce]
  {{- with $.Values.head.storageClass | default $.Values.valkey.storageClass }}
  storageClassName: {{ . | quote }}
  {{- end }}
  resources:
    requests:
      storage: {{ . | quote }}
{{- end }}
---
apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: {{ $name }}
  labels: {{- include "copas.labels" $this | nindent 4 }}
  annotations:
    copas/max-workers: {{ int $.Values.workers.max | quote }}
spec:
  rayVersion: {{ $.Values.ray.version | quote }}
  authOptions:
    mode: token
    secretName: {{ include "copas.secretName" $ }}
  enableInTreeAutoscaling: true
  autoscalerOptions:
    version: v2
    idleTimeoutSeconds: {{ int $.Values.workers.idleSeconds }}
    imagePullPolicy: {{ $.Values.image.pullPolicy }}
    {{- include "copas.containerSecurity" $ | nindent 4 }}
    command: [python, -u, /etc/copas/keeper/keeper.py]
    args: [{{ $.Release.Namespace | quote }}, {{ $name }}]
    {{- with $.Values.head.autoscalerResources }}
    resources: {{- toYaml . | nindent 6 }}
    {{- end }}
    env:
      - { name: RAY_USAGE_STATS_ENABLED, value: "0" }
    volumeMounts:
      - { name: tmp, mountPath: /tmp }
      - { name: keeper, mountPath: /etc/copas/keeper, readOnly: true }
  headGroupSpec:
    # With an address of its own. KubeRay's has only a name, which a node that has failed to look
    # it up for a while tries again only every two minutes.
    headService:
      spec: { type: ClusterIP, publishNotReadyAddresses: true }
    rayStartParams:
      num-cpus: "0"
      port: "6379"
      include-dashboard: "false"
      disable-usage-stats: "true"
      include-log-monitor: "false"
      object-store-memory: {{ include "copas.objectStoreBytes" $ | quote }}
    template:
      metadata:
        labels: {{- include "copas.labels" $head | nindent 10 }}
        annotations:
          # While the head is away, no room can be opened or recovered.
          {{- include "copas.stayPut" $ | nindent 10 }}
      spec:
        {{- include "copas.podSecurity" $ | nindent 8 }}
        restartPolicy: Never # KubeRay replaces a whole pod instead.
        {{- $beside := include "copas.besideStore" $ | fromYaml }}
        {{- mergeOverwrite $beside $.Values.head.scheduling | toYaml | nindent 8 }}
        containers:
          - name: ray
            {{- include "copas.container" $this | nindent 12 }}
            env: {{- include "copas.rayEnvironment" $ | nindent 14 }}
              - { name: RAY_GRACEFUL_SHUTDOWN_DRAIN_TIMEOUT_S, value: "0" } # It holds no room.
              {{- if $.Values.head.storage }}
              # KubeRay's gcsFaultToleranceOptions would set these too, behind a feature gate.
              - { name: RAY_gcs_storage, value: rocksdb }
              - { name: RAY_gcs_storage_path, value: /control-store/ray }
              {{- end }}
            ports:
              - { name: gcs-server, containerPort: 6379 }
            # KubeRay's own probes need Ray's dashboard agent, which the image leaves out.
            startupProbe: { tcpSocket: { port: 6379 }, periodSeconds: 2, failureThreshold: 90 }
            readinessProbe: { tcpSocket: { port: 6379 } }
            livenessProbe: { tcpSocket: { port: 6379 }, failureThreshold: 6 }
            resources: {{- toYaml $.Values.head.resources | nindent 14 }}
            volumeMounts:
              - { name: tmp, mountPath: /tmp }
              {{- if $.Values.head.storage }}
              - { name: control-store, mountPath: /control-store }
              {{- end }}
              {{- include "copas.storeCaMount" $ | nindent 14 }}
        volumes:
          - { name: tmp, emptyDir: {} }
          - { name: keeper, configMap: { name: {{ $name }}-keeper } }
          {{- if $.Values.head.storage }}
          - { name: control-store, persistentVolumeClaim: { claimName: {{ $name }}-head } }
          {{- end }}
          {{- include "copas.storeCaVolume" $ | nindent 10 }}
  workerGroupSpecs:
    - groupName: rooms
      replicas: {{ $replicas }}
      minReplicas: {{ $least }}
      # The autoscaler would end those over it without a drain, so the keeper lowers it as they go.
      maxReplicas: {{ max $replicas $.Values.workers.max }}
      resources:
        CPU: {{ ceil $.Values.workers.cpus | int | quote }}
        # Each room actor takes one. A spare that finds none free makes the autoscaler add a worker.
        room_actor: {{ int $.Values.workers.actors | quote }}
      rayStartParams:
        node-manager-port: "6380"
        disable-usage-stats: "true"
        include-log-monitor: "false"
        object-store-memory: {{ include "copas.objectStoreBytes" $ | quote }}
      template:
        metadata:
          labels: {{- include "copas.labels" $worker | nindent 12 }}
          annotations: {{- include "copas.mayMove" $ | nindent 12 }}
        spec:
          {{- include "copas.podSecurity" $ | nindent 10 }}
          restartPolicy: Never
          {{- $spread := include "copas.spread" $worker | fromYaml }}
          {{- mergeOverwrite $spread $.Values.workers.scheduling | toYaml | nindent 10 }}
          automountServiceAccountToken: false
          terminationGracePeriodSeconds: {{ add $.Values.workers.drainSeconds 15 }}
          containers:
            - name: ray
              {{- include "copas.container" $this | nindent 14 }}
              env:
                {{- include "copas.rayEnvironment" $ | nindent 16 }}
                {{- include "copas.waitForHead" $ | nindent 16 }}
                # By the time of SIGTERM, the hook below has emptied the node.
                - { name: RAY_GRACEFUL_SHUTDOWN_DRAIN_TIMEOUT_S, value: "5" }
                - { name: POD_IP, valueFrom: { fieldRef: { fieldPath: status.podIP } } }
                - { name: COPAS_URL, value: "http://{{ $name }}-gateway:8000{{ include "copas.basePath" $ }}" }
                {{- include "copas.operatorVariables" $ | nindent 16 }}
              lifecycle:
                preStop: # SIGTERM reaches no actor.
                  exec:
                    command:
                      - sh
                      - -c
                      - exec copas admin drain "$POD_IP" --wait --missing-ok --timeout {{ int $.Values.workers.drainSeconds }}
              startupProbe: { tcpSocket: { port: 6380 }, periodSeconds: 2, failureThreshold: 90 }
              readinessProbe: { tcpSocket: { port: 6380 } }
              livenessProbe: { tcpSocket: { port: 6380 }, failureThreshold: 6 }
              resources: {{- include "copas.workerResources" $.Values | nindent 16 }}
              volumeMounts:
                - { name: tmp, mountPath: /tmp }
                {{- include "copas.storeCaMount" $ | nindent 16 }}
                {{- include "copas.operatorMount" $ | nindent 16 }}
          volumes:
            - { name: tmp, emptyDir: {} }
            {{- include "copas.storeCaVolume" $ | nindent 12 }}
            {{- include "copas.operatorVolume" $ | nindent 12 }}
    # Apart from the rooms, whose cores they would take and whose workers they would keep alive.
    # They hold no state, so they need no drain: medium moves until they are back.
    - groupName: thinkers
      replicas: {{ int $.Values.thinkers.pods }}
      minReplicas: {{ int $.Values.thinkers.pods }}
      maxReplicas: {{ int $.Values.thinkers.pods }}
      resources:
        CPU: {{ $perPod | quote }}
        thinker: {{ $perPod | quote }}
      rayStartParams:
        node-manager-port: "6380"
        disable-usage-stats: "true"
        include-log-monitor: "false"
        object-store-memory: {{ include "copas.objectStoreBytes" $ | quote }}
      template:
        metadata:
          labels: {{- include "copas.labels" $thinker | nindent 12 }}
          annotations: {{- include "copas.mayMove" $ | nindent 12 }}
        spec:
          {{- include "copas.podSecurity" $ | nindent 10 }}
          restartPolicy: Never
          {{- $apart := include "copas.spread" $thinker | fromYaml }}
          {{- mergeOverwrite $apart $.Values.thinkers.scheduling | toYaml | nindent 10 }}
          automountServiceAccountToken: false
          containers:
            - name: ray
              {{- include "copas.container" $this | nindent 14 }}
              env:
                {{- include "copas.rayEnvironment" $ | nindent 16 }}
                {{- include "copas.waitForHead" $ | nindent 16 }}
                - { name: RAY_GRACEFUL_SHUTDOWN_DRAIN_TIMEOUT_S, value: "5" }
              startupProbe: { tcpSocket: { port: 6380 }, periodSeconds: 2, failureThreshold: 90 }
              readinessProbe: { tcpSocket: { port: 6380 } }
              livenessProbe: { tcpSocket: { port: 6380 }, failureThreshold: 6 }
              resources: {{- include "copas.thinkerResources" $.Values | nindent 16 }}
              volumeMounts:
                - { name: tmp, mountPath: /tmp }
          volumes:
            - { name: tmp, emptyDir: {} }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ $name }}-worker
  labels: {{- include "copas.labels" $worker | nindent 4 }}
spec:
  # maxUnavailable would need a scale subresource, which a RayCluster lacks. The keeper moves this.
  minAvailable: {{ sub $replicas 1 }}
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "copas.labels" $worker | nindent 6 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ $name }}-keeper
  labels: {{- include "copas.labels" $this | nindent 4 }}
rules:
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    resourceNames: [{{ $name }}-worker]
    verbs: [get, patch]
  - { apiGroups: [""], resources: [pods], verbs: [list] }
  - { apiGroups: [""], resources: [pods/eviction], verbs: [create] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ $name }}-keeper
  labels: {{- include "copas.labels" $this | nindent 4 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $name }}-keeper }
subjects:
  # KubeRay makes this account for the head's pod, and lets it read and patch RayClusters.
  - { kind: ServiceAccount, name: {{ $name }}, namespace: {{ $.Release.Namespace | quote }} }
{{- end }}

{{- range include "copas.clusters" . | fromJsonArray }}
{{- $this := dict "root" $ "cluster" . "component" "gateway" }}
{{- $cluster := include "copas.clusterName" $this }}
{{- $name := print $cluster "-gateway" }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
  labels: {{- include "copas.labels" $this | nindent 4 }}
spec:
  strategy:
    rollingUpdate: { maxSurge: 1, maxUnavailable: 0 }
  selector:
    matchLabels: {{- include "copas.labels" $this | nindent 6 }}
  template:
    metadata:
      labels: {{- include "copas.labels" $this | nindent 8 }}
      annotations: {{- include "copas.mayMove" $ | nindent 8 }}
    spec:
      {{- include "copas.podSecurity" $ | nindent 6 }}
      {{- $spread := include "copas.spread" $this | fromYaml }}
      {{- mergeOverwrite $spread $.Values.gateways.scheduling | toYaml | nindent 6 }}
      automountServiceAccountToken: false
      containers:
        - name: gateway
          {{- include "copas.container" $this | nindent 10 }}
          # A gateway needs a Ray node beside it. It exits when that node is gone, and sharing a
          # container is what makes the two start again together.
          command:
            - sh
            - -ec
            - |
              until ray health-check --address "$COPAS_RAY_ADDRESS" 2>/dev/null; do
                echo "Waiting for the Ray head at $COPAS_RAY_ADDRESS"
                sleep 2
              done
              ray start --address="$COPAS_RAY_ADDRESS" --num-cpus=0 --disable-usage-stats \
                --include-log-monitor=false --object-store-memory={{ include "copas.objectStoreBytes" $ }}
              exec copas serve
          env:
            {{- include "copas.rayEnvironment" $ | nindent 12 }}
            {{- include "copas.waitForHead" $ | nindent 12 }}
            - { name: RAY_AUTH_MODE, value: token }
            {{- include "copas.secretVariable" (list $ "RAY_AUTH_TOKEN" "auth_token") | nindent 12 }}
            {{- include "copas.operatorVariables" $ | nindent 12 }}
            {{- include "copas.storeVariables" $ | nindent 12 }}
            - { name: COPAS_HOST, value: 0.0.0.0 }
            - { name: COPAS_PORT, value: "8000" }
            - { name: COPAS_DATA_DIR, value: /tmp/copas }
            - { name: COPAS_RAY_ADDRESS, value: "{{ $cluster }}-head-svc:6379" }
            - { name: COPAS_CLUSTER_NAME, value: {{ .name | quote }} }
            - { name: COPAS_ROOM_RESOURCE, value: room_actor }
            - { name: COPAS_THINKER_RESOURCE, value: thinker }
            - { name: COPAS_THINKERS, value: {{ mul $.Values.thinkers.pods (include "copas.thinkersPerPod" $.Values) | quote }} }
            - { name: COPAS_ROOMS_PER_ACTOR, value: {{ int $.Values.rooms.perActor | quote }} }
            - { name: COPAS_SPARE_ACTORS, value: {{ int $.Values.rooms.spareActors | quote }} }
            - { name: COPAS_MAX_ROOMS, value: {{ include "copas.maxRooms" $.Values | quote }} }
            {{- range $flag, $value := merge (dict) $.Values.settings (dict "log-format" "json") }}
            - name: COPAS_{{ $flag | replace "-" "_" | upper }}
              # Not `quote` alone, which writes a million as 1e+06.
              value: {{ kindIs "string" $value | ternary $value (toJson $value) | quote }}
            {{- end }}
          ports:
            - { name: http, containerPort: 8000 }
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 2
            failureThreshold: 150
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
            failureThreshold: 6
          # Only the active cluster's gateways are ready, so this is what moves the traffic.
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 1
            timeoutSeconds: 3
            failureThreshold: 2
          lifecycle:
            preStop: # So that those sent away are not sent back here by a proxy that lags.
              sleep: { seconds: 5 }
          resources: {{- include "copas.gatewayResources" $.Values | nindent 12 }}
          volumeMounts:
            - { name: tmp, mountPath: /tmp }
            - { name: shm, mountPath: /dev/shm }
            {{- include "copas.storeCaMount" $ | nindent 12 }}
            {{- include "copas.operatorMount" $ | nindent 12 }}
      volumes:
        - { name: tmp, emptyDir: {} }
        - { name: shm, emptyDir: { medium: Memory } }
        {{- include "copas.storeCaVolume" $ | nindent 8 }}
        {{- include "copas.operatorVolume" $ | nindent 8 }}
---
# This cluster's gateways, active or not: for operators, for draining workers, and for Prometheus.
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  labels: {{- include "copas.labels" $this | nindent 4 }}
spec:
  publishNotReadyAddresses: true
  selector: {{- include "copas.labels" $this | nindent 4 }}
  ports:
    - { name: http, port: 8000, targetPort: http }
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: {{ $name }}
  labels: {{- include "copas.labels" $this | nindent 4 }}
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: {{ $name }} }
  minReplicas: {{ int (.minGateways | default $.Values.gateways.min) }}
  maxReplicas: {{ int $.Values.gateways.max }}
  metrics:
    - type: Resource
      resource:
        name: cpu
        target:
          type: Utilization
          averageUtilization: {{ int $.Values.gateways.targetCpuPercent }}
  behavior:
    scaleDown: # Slowly, because each gateway that goes makes its players reconnect.
      stabilizationWindowSeconds: {{ int ($.Values.gateways.idleSeconds | default 600) }}
      policies:
        - { type: Pods, value: 1, periodSeconds: 120 }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ $name }}
  labels: {{- include "copas.labels" $this | nindent 4 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow # Gateways that stand by are never ready.
  selector:
    matchLabels: {{- include "copas.labels" $this | nindent 6 }}
{{- end }}

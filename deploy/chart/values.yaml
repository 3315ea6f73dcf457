# An actor for each room, on a small cluster. values-packed.yaml and values-one-node.yaml hold two
# other shapes. docs/kubernetes.md says what each requests, and how these values fit together.

image:
  repository: "" # Required: where you pushed the image of deploy/Dockerfile.
  pullPolicy: IfNotPresent
  pullSecrets: []

# A cluster is one version of Copas: a Ray cluster and its gateways. One is active, and any other
# stands by. deploy/upgrade.py adds a second, activates it, and removes the first.
# An entry may also set `minWorkers` and `minGateways`, to start at the size of the one it replaces.
clusters:
  - name: blue
    tag: "0.2.0"

rooms:
  perActor: 1
  spareActors: 4
  # 0 is what all workers but one can hold, so that a full cluster can still drain a worker.
  max: 0

# Any other setting of `copas serve`, by its flag's name, such as `base-path: /copas` or
# `public-rooms: false`.
settings:
  # The addresses of the proxy in front. Without them, all players share one address's limits.
  trusted-proxies: 10.0.0.0/8,100.64.0.0/10,172.16.0.0/12,192.168.0.0/16,fc00::/7

# What each thing costs. Pods' memory requests and limits are worked out from it.
sizing:
  nodeMiB: 450 # A Ray node's own processes and object store.
  actorMiB: 60
  packedRoomKiB: 50
  thinkerMiB: 300
  gatewayMiB: 150
  socketKiB: 75
  headroomPercent: 30

workers:
  min: 2
  max: 28 # Lowering it ends no worker: those over it go as they empty.
  actors: 20 # On each worker, spares included.
  cpus: 0.5 # Requested, and not limited.
  idleSeconds: 300 # How long an empty worker is kept.
  drainSeconds: 90 # How long a worker that is told to stop may take to hand over its rooms.
  resources: {} # Replaces what follows from `sizing`.
  scheduling: {} # nodeSelector, tolerations, affinity, priorityClassName...

# Hard bots, hints and reviews, on pods of their own.
thinkers:
  pods: 1
  # A pod has two thinkers, and requests half a core. Set this, and each of them requests a core.
  # perPod: 2
  resources: {}
  scheduling: {}

gateways:
  min: 2
  max: 6
  sockets: 2000 # What each gateway's memory is sized for.
  cpu: 250m
  targetCpuPercent: 70
  idleSeconds: 600 # How long one that is no longer needed is kept.
  resources: {}
  scheduling: {}

head:
  # A volume for Ray's control store, with which games go on while the head's pod is replaced.
  # With "", losing that pod restarts the whole cluster, but the pod can move to any node.
  storage: 1Gi
  storageClass: "" # Valkey's by default.
  resources:
    requests: { cpu: 250m, memory: 1Gi }
    limits: { memory: 1536Mi }
  autoscalerResources: # Of the pod's second container.
    requests: { cpu: 100m, memory: 256Mi }
    limits: { memory: 512Mi }
  scheduling: {}

ray:
  version: 2.61.0 # The one in the image.
  checkOperator: true # An install reads KubeRay's CRD, which takes a right beyond the namespace.
  # Given to every Ray node. All but one are what `copas serve` gives its embedded Ray.
  env:
    RAY_DEDUP_LOGS: "0"
    RAY_DISABLE_WORKER_LOG_PREFIX: "1"
    RAY_ENABLE_UV_RUN_RUNTIME_ENV: "0"
    RAY_USAGE_STATS_ENABLED: "0"
    RAY_USAGE_STATS_REPORT_URL: http://127.0.0.1:1/
    RAY_enable_metrics_collection: "0"
    RAY_enable_timeline: "0"
    RAY_enable_worker_prestart: "0"
    RAY_preload_python_modules: cluster.ray_internals.unused_worker
    RAY_event_stats: "0"
    # More patient than on one machine: docs/recovery.md#a-silent-node says why.
    RAY_health_check_failure_threshold: "10"
    RAY_health_check_initial_delay_ms: "1000"
    RAY_health_check_period_ms: "1000"
    RAY_health_check_timeout_ms: "2000"
    RAY_maximum_gcs_destroyed_actor_cached_count: "100"
    RAY_maximum_gcs_dead_worker_cached_count: "100"
    RAY_task_events_report_interval_ms: "0"
    RAY_worker_niceness: "0"

valkey:
  enabled: true
  image: valkey/valkey:8.1-alpine
  # `everysec` takes the disk's latency out of every move, and a power cut then loses the last ones.
  # It needs `lossy-store: true` under `settings`.
  appendfsync: always
  # At this size, such as 600mb, saved matches give way to live rooms. "0" is no limit. By default
  # it is 60% of the memory limit below: Valkey needs the rest while it rewrites its file.
  maxmemory: ""
  storage: 4Gi
  storageClass: ""
  resources:
    requests: { cpu: 100m, memory: 1Gi }
    limits: { memory: 1Gi }
  scheduling: {}

# With `valkey.enabled: false`: the redis:// or rediss:// URL of a store of your own, or that of its
# Sentinels, as redis+sentinel://:PASSWORD@HOST:PORT,HOST:PORT/NAME. See docs/store.md.
storeUrl: ""

# If a private CA signed that store's certificate: a Secret that holds the CA under `ca.crt`.
# The store's URL must then have the option ssl_ca_certs=/etc/copas/store-ca/ca.crt.
storeCaSecret: ""

# A Secret of your own, instead of the generated one. It has `auth_token` (Ray's), `operator-token`,
# and either `store-password` (letters and digits) or, without the chart's Valkey, `store-url`.
existingSecret: ""

# Copies of the store, made by `copas backup` on a volume that outlives an uninstall.
backup:
  enabled: true
  schedule: "17 */6 * * *" # In UTC.
  keep: 8
  lateHours: 13 # With monitoring, the age of the last copy at which an alert fires.
  storage: 4Gi
  storageClass: ""
  existingClaim: "" # A volume of your own, instead.
  # `shell` suspends the schedule, and runs a pod that has the volume and can reach the store.
  # `restoring` does that too, and removes every gateway and Ray cluster.
  shell: false
  restoring: false
  resources:
    requests: { cpu: 100m, memory: 256Mi }
    limits: { memory: 1Gi }
  scheduling: {}

# The way in is an Ingress, a Gateway API HTTPRoute, or both. Each leads to this Service.
service:
  annotations: {}
  appProtocol: "" # Some Gateway controllers pass websockets only with kubernetes.io/ws.

ingress:
  host: "" # No Ingress is made without one.
  className: ""
  tls: true
  tlsSecret: "" # RELEASE-tls by default.
  annotations:
    nginx.ingress.kubernetes.io/proxy-read-timeout: "3600"
    nginx.ingress.kubernetes.io/proxy-send-timeout: "3600"

httpRoute:
  host: "" # No HTTPRoute is made without one.
  # The Gateway, which holds the certificate: [{ name: web, namespace: infra, sectionName: https }].
  parentRefs: []
  annotations: {}

networkPolicy:
  enabled: true
  # Who else may reach the gateways' HTTP port: name the proxy in front, and Prometheus.
  gatewayPeers:
    - namespaceSelector: {}
    # A cloud's load balancer is no pod, and nor is a proxy on its node's own network.
    - ipBlock: { cidr: 10.0.0.0/8 }
    - ipBlock: { cidr: 100.64.0.0/10 }
    - ipBlock: { cidr: 172.16.0.0/12 }
    - ipBlock: { cidr: 192.168.0.0/16 }
    - ipBlock: { cidr: "fc00::/7" }
    # Google's come from these.
    - ipBlock: { cidr: 35.191.0.0/16 }
    - ipBlock: { cidr: 130.211.0.0/22 }

monitoring:
  enabled: false # A ServiceMonitor and alert rules, for the Prometheus operator.
  labels: {} # Those by which your Prometheus selects them.
  runbookUrl: "" # Where you have published docs/runbook.md, for each alert to link to.
  # Prometheus needs the operator token if its pods have public addresses, as they may with IPv6.
  sendToken: false
  dashboard: true # A ConfigMap for Grafana's dashboard sidecar.

loadtest:
  enabled: false
  # bots, players or people.
  mode: players
  rooms: 50
  seconds: 120
  pace: 1
  # The text of a scenario file, and any other flags, such as ["--max-p99-ms", "100"].
  scenario: ""
  flags: []
  # Generators, which share the rooms. Several start together, this long after helm runs.
  pods: 1
  startSeconds: 60
  resources:
    requests: { cpu: "1", memory: 768Mi }
    limits: { memory: 768Mi }

# What a cluster has before Copas comes. All of it runs on node1, from one image.
apiVersion: v1
kind: ServiceAccount
metadata: { name: add-ons, namespace: kube-system }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: { name: add-ons }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin }
subjects:
  - { kind: ServiceAccount, name: add-ons, namespace: kube-system }
  - { kind: ServiceAccount, name: default, namespace: traefik }
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: disks
  annotations: { storageclass.kubernetes.io/is-default-class: "true" }
provisioner: kubernetes.io/no-provisioner
volumeBindingMode: WaitForFirstConsumer
---
apiVersion: v1
kind: ConfigMap
metadata: { name: coredns, namespace: kube-system }
data:
  # As kubeadm's, but it forwards nothing.
  Corefile: |
    .:53 {
      kubernetes cluster.local in-addr.arpa ip6.arpa {
        pods insecure
        ttl 30
      }
      cache 30 {
        success 9984 5
        denial 9984 5
      }
    }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: coredns, namespace: kube-system }
spec:
  selector: { matchLabels: { app: coredns } }
  template:
    metadata: { labels: { app: coredns } }
    spec:
      serviceAccountName: add-ons
      nodeSelector: { kubernetes.io/hostname: node1 }
      containers:
        - name: coredns
          image: localhost/add-ons:1
          command: [coredns, -conf, /etc/coredns/Corefile]
          resources: { requests: { cpu: 50m } }
          readinessProbe: { tcpSocket: { port: 53 }, periodSeconds: 2 }
          volumeMounts: [{ name: config, mountPath: /etc/coredns }]
      volumes: [{ name: config, configMap: { name: coredns } }]
---
apiVersion: v1
kind: Service
metadata: { name: kube-dns, namespace: kube-system }
spec:
  clusterIP: 10.96.0.10
  selector: { app: coredns }
  ports:
    - { name: udp, port: 53, protocol: UDP }
    - { name: tcp, port: 53, protocol: TCP }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: metrics-server, namespace: kube-system }
spec:
  selector: { matchLabels: { app: metrics-server } }
  template:
    metadata: { labels: { app: metrics-server } }
    spec:
      serviceAccountName: add-ons
      nodeSelector: { kubernetes.io/hostname: node1 }
      containers:
        - name: metrics-server
          image: localhost/add-ons:1
          command:
            - metrics-server
            - --cert-dir=/certificates
            - --metric-resolution=15s
            - --kubelet-insecure-tls
            - --kubelet-preferred-address-types=InternalIP
          readinessProbe: { tcpSocket: { port: 443 }, periodSeconds: 2 }
---
apiVersion: v1
kind: Service
metadata: { name: metrics-server, namespace: kube-system }
spec:
  selector: { app: metrics-server }
  ports: [{ port: 443 }]
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: { name: v1beta1.metrics.k8s.io }
spec:
  group: metrics.k8s.io
  version: v1beta1
  service: { name: metrics-server, namespace: kube-system }
  insecureSkipTLSVerify: true
  groupPriorityMinimum: 100
  versionPriority: 100
---
apiVersion: v1
kind: Namespace
metadata: { name: traefik }
---
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata: { name: traefik }
spec: { controller: traefik.io/ingress-controller }
---
# The entry points and the Service that Traefik's own chart gives by default.
apiVersion: apps/v1
kind: Deployment
metadata: { name: traefik, namespace: traefik }
spec:
  selector: { matchLabels: { app: traefik } }
  template:
    metadata: { labels: { app: traefik } }
    spec:
      nodeSelector: { kubernetes.io/hostname: node1 }
      containers:
        - name: traefik
          image: localhost/add-ons:1
          command:
            - traefik
            - --entryPoints.web.address=:8000
            - --entryPoints.websecure.address=:8443
            - --entryPoints.websecure.http.tls=true
            - --providers.kubernetesingress
            - --global.checkNewVersion=false
            - --global.sendAnonymousUsage=false
          # With no request, it gets no CPU while actors start on its node.
          resources: { requests: { cpu: 200m } }
          readinessProbe: { tcpSocket: { port: 8443 }, periodSeconds: 2 }
---
apiVersion: v1
kind: Service
metadata: { name: traefik, namespace: traefik }
spec:
  type: LoadBalancer
  selector: { app: traefik }
  ports:
    - { name: web, port: 80, targetPort: 8000 }
    - { name: websecure, port: 443, targetPort: 8443 }

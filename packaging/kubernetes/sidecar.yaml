# Semel beside an API in each pod, on Kubernetes 1.29 or later. docs/install.md explains it.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: payments
spec:
  replicas: 3
  selector:
    matchLabels: { app: payments }
  template:
    metadata:
      labels: { app: payments }
    spec:
      # drain_delay, drain_timeout and store_timeout come to 32 s. The rest is the API's time to stop.
      terminationGracePeriodSeconds: 60
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: { type: RuntimeDefault }

      # To Kubernetes, the API is the sidecar: it starts first, and gets SIGTERM only when Semel has exited.
      # The other way round, it would stop under Semel's running requests, and leave them in doubt.
      initContainers:
        - name: api
          image: payments-api:1 # Yours.
          restartPolicy: Always
          startupProbe:
            tcpSocket: { port: 3000 }
            periodSeconds: 1
            failureThreshold: 120
          readinessProbe:
            tcpSocket: { port: 3000 }
          securityContext:
            runAsUser: 10002
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }

      containers:
        - name: semel
          image: semel:0.1.0 # Built from the Dockerfile.
          args: [serve, --config, /etc/semel/semel.toml]
          env:
            # A retry can reach any pod, so all share one store.
            - name: SEMEL_STORE
              valueFrom:
                secretKeyRef: { name: payments-semel, key: store }
            - name: SEMEL_ADMIN_TOKEN
              valueFrom:
                secretKeyRef: { name: payments-semel, key: admin-token }
          ports:
            - { name: http, containerPort: 8080 }
            - { name: admin, containerPort: 8081 }
          startupProbe:
            httpGet: { port: admin, path: /healthz }
            periodSeconds: 1
            failureThreshold: 120
          readinessProbe:
            httpGet: { port: admin, path: /readyz }
            periodSeconds: 2
          livenessProbe:
            httpGet: { port: admin, path: /healthz }
            timeoutSeconds: 5
          resources:
            requests: { cpu: 500m, memory: 512Mi }
            limits: { memory: 512Mi }
          securityContext:
            runAsUser: 10001
            runAsGroup: 10001
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: settings, mountPath: /etc/semel, readOnly: true }
      volumes:
        - name: settings
          configMap: { name: payments-semel }
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: payments-semel
data:
  semel.toml: |
    upstream = "http://127.0.0.1:3000"
    namespace = "payments"
    # The kubelet probes the pod's address.
    admin = ":8081"
    # The default is one for each of the node's cores.
    threads = 2
    # Requests still arrive until every proxy has learnt that the pod is going.
    drain_delay = "5s"
    drain_timeout = "25s"

    [limits]
    # Well within the container's memory, since a kill leaves running requests in doubt.
    buffered = "128MiB"
    connections = 4000

    [log]
    format = "json"
---
apiVersion: v1
kind: Service
metadata:
  name: payments
spec:
  selector: { app: payments }
  ports:
    - { name: http, port: 80, targetPort: http }
---
# No other pod can go round Semel to the API's port, and only monitoring reaches the admin listener.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: payments
spec:
  podSelector:
    matchLabels: { app: payments }
  policyTypes: [Ingress]
  ingress:
    - ports: [{ port: 8080 }]
    - ports: [{ port: 8081 }]
      from:
        - namespaceSelector:
            matchLabels: { kubernetes.io/metadata.name: monitoring }

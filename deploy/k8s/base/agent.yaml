# Headless, so that each gateway connects to every agent and balances call by call.
apiVersion: v1
kind: Service
metadata:
  name: codesearch-agent
spec:
  clusterIP: None
  # Gateways learn readiness from gRPC health checks, which no DNS cache delays.
  publishNotReadyAddresses: true
  selector: {app: agent}
  ports:
    - {name: grpc, port: 50051, appProtocol: grpc}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: codesearch-agent
spec:
  serviceName: codesearch-agent
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app: agent}
  template:
    metadata:
      labels: {app: agent}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "9090"}
    spec:
      containers:
        - name: agent
          image: codesearch
          args: [codesearch, agent]
          envFrom:
            - configMapRef: {name: codesearch-settings}
          env:
            - {name: CODESEARCH_GRPC_CERT_FILE, value: /etc/codesearch/tls/tls.crt}
            - {name: CODESEARCH_GRPC_KEY_FILE, value: /etc/codesearch/tls/tls.key}
            - {name: CODESEARCH_NATS_CA_FILE, value: /etc/codesearch/nats-ca/ca.crt}
            - name: CODESEARCH_NATS_PASSWORD
              valueFrom:
                secretKeyRef: {name: codesearch-credentials, key: nats-password}
            - name: CODESEARCH_ADMIN_TOKEN
              valueFrom:
                secretKeyRef: {name: codesearch-credentials, key: admin-token}
            - name: CODESEARCH_OIDC_CLIENT_SECRET
              valueFrom:
                secretKeyRef: {name: codesearch-oidc, key: client-secret, optional: true}
          ports:
            - {name: grpc, containerPort: 50051}
            - {name: ops, containerPort: 9090}
          # Alive at once, and ready only when its index has caught up, however long that takes.
          startupProbe:
            httpGet: {path: /healthz, port: ops}
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: ops}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: ops}
            periodSeconds: 2
            timeoutSeconds: 3
          resources:
            requests: {cpu: 500m, memory: 1Gi}
            limits: {memory: 4Gi}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
            - {name: config, mountPath: /etc/codesearch/config}
            - {name: git, mountPath: /etc/codesearch/git}
            - {name: nats-ca, mountPath: /etc/codesearch/nats-ca}
            - {name: tls, mountPath: /etc/codesearch/tls}
      volumes:
        - {name: tmp, emptyDir: {}}
        - name: config
          configMap: {name: codesearch-config}
        - name: git
          secret: {secretName: codesearch-git, optional: true, defaultMode: 0440}
        - name: nats-ca
          secret:
            secretName: codesearch-nats-tls
            items: [{key: ca.crt, path: ca.crt}]
        - name: tls
          secret: {secretName: codesearch-agent-tls, defaultMode: 0440}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 20Gi}

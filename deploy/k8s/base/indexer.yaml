apiVersion: v1
kind: Service
metadata:
  name: codesearch-indexer
spec:
  clusterIP: None
  selector: {app: indexer}
  ports:
    - {name: ops, port: 9090}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: codesearch-indexer
spec:
  serviceName: codesearch-indexer
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app: indexer}
  template:
    metadata:
      labels: {app: indexer}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "9090"}
    spec:
      containers:
        - name: indexer
          image: codesearch
          args: [codesearch, indexer]
          envFrom:
            - configMapRef: {name: codesearch-settings}
          env:
            # A container sees all of its node's cores, whatever its limit.
            - name: CODESEARCH_WORKERS
              valueFrom:
                resourceFieldRef: {resource: limits.cpu}
            - {name: CODESEARCH_NATS_CA_FILE, value: /etc/codesearch/nats-ca/ca.crt}
            - name: CODESEARCH_NATS_PASSWORD
              valueFrom:
                secretKeyRef: {name: codesearch-credentials, key: nats-password}
          ports:
            - {name: ops, containerPort: 9090}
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
            limits: {cpu: "2", memory: 4Gi}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
            - {name: config, mountPath: /etc/codesearch/config}
            - {name: git, mountPath: /etc/codesearch/git}
            - {name: nats-ca, mountPath: /etc/codesearch/nats-ca}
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
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 50Gi}

apiVersion: v1
kind: Service
metadata:
  name: codesearch-gateway
spec:
  selector: {app: gateway}
  ports:
    - {name: http, port: 8080}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: codesearch-gateway
spec:
  selector:
    matchLabels: {app: gateway}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  template:
    metadata:
      labels: {app: gateway}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "9090"}
    spec:
      containers:
        - name: gateway
          image: codesearch
          args: [codesearch, gateway]
          envFrom:
            - configMapRef: {name: codesearch-settings}
          env:
            - {name: CODESEARCH_AGENT_ADDRESS, value: "dns:///codesearch-agent:50051"}
            - {name: CODESEARCH_GRPC_CA_FILE, value: /etc/codesearch/agent-ca/ca.crt}
            - {name: CODESEARCH_GRPC_SERVER_NAME, value: codesearch-agent}
            # Time for the ingress to stop sending requests here.
            - {name: CODESEARCH_DRAIN_SECONDS, value: "10"}
          ports:
            - {name: http, containerPort: 8080}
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
            requests: {cpu: 250m, memory: 192Mi}
            limits: {memory: 1Gi}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
            - {name: agent-ca, mountPath: /etc/codesearch/agent-ca}
      volumes:
        - {name: tmp, emptyDir: {}}
        - name: agent-ca
          secret:
            secretName: codesearch-agent-tls
            items: [{key: ca.crt, path: ca.crt}]

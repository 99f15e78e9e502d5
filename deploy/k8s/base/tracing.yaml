apiVersion: v1
kind: Service
metadata:
  name: codesearch-collector
spec:
  selector: {app: collector}
  ports:
    - {name: otlp-http, port: 4318}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: codesearch-collector
spec:
  selector:
    matchLabels: {app: collector}
  template:
    metadata:
      labels: {app: collector}
    spec:
      containers:
        - name: collector
          image: otel/opentelemetry-collector:0.130.0
          args: [--config, /etc/collector/collector.yaml]
          ports:
            - {name: otlp-http, containerPort: 4318}
            - {name: health, containerPort: 13133}
          livenessProbe:
            httpGet: {path: /, port: health}
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /, port: health}
            periodSeconds: 5
          resources:
            requests: {cpu: 50m, memory: 128Mi}
            limits: {memory: 512Mi}
          volumeMounts:
            - {name: config, mountPath: /etc/collector}
      volumes:
        - name: config
          configMap: {name: codesearch-collector}
---
apiVersion: v1
kind: Service
metadata:
  name: codesearch-jaeger
spec:
  selector: {app: jaeger}
  ports:
    - {name: otlp-http, port: 4318}
    - {name: query, port: 16686}
---
# With no config file, Jaeger keeps the latest 100,000 traces in memory.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: codesearch-jaeger
spec:
  selector:
    matchLabels: {app: jaeger}
  template:
    metadata:
      labels: {app: jaeger}
    spec:
      containers:
        - name: jaeger
          image: jaegertracing/jaeger:2.11.0
          env:
            - {name: JAEGER_LISTEN_HOST, value: 0.0.0.0}
          ports:
            - {name: otlp-http, containerPort: 4318}
            - {name: query, containerPort: 16686}
          livenessProbe:
            tcpSocket: {port: query}
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /, port: query}
            periodSeconds: 5
          resources:
            requests: {cpu: 50m, memory: 256Mi}
            limits: {memory: 2Gi}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: tmp, emptyDir: {}}

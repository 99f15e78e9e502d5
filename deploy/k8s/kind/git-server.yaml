# Serves git://codesearch-git/shop.git, and takes pushes from anyone who can reach it. For tests only.
apiVersion: v1
kind: Service
metadata:
  name: codesearch-git
spec:
  selector: {app: git}
  ports:
    - {name: git, port: 9418}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: codesearch-git
spec:
  selector:
    matchLabels: {app: git}
  template:
    metadata:
      labels: {app: git}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: git
          image: codesearch
          args:
            - sh
            - -c
            - >-
              git init --bare --initial-branch=main /tmp/shop.git &&
              exec git daemon --export-all --enable=receive-pack --reuseaddr --listen=0.0.0.0 --base-path=/tmp
          ports:
            - {name: git, containerPort: 9418}
          readinessProbe:
            tcpSocket: {port: git}
            periodSeconds: 2
          resources:
            requests: {cpu: 20m, memory: 64Mi}
            limits: {memory: 256Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: tmp, emptyDir: {}}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: codesearch-git
spec:
  podSelector:
    matchLabels: {app: git}
  ingress:
    - ports: [{port: 9418}]
      from:
        - podSelector: {matchLabels: {app: indexer}}

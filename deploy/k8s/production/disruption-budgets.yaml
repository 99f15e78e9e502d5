apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: codesearch-gateway
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app: gateway}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: codesearch-agent
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app: agent}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: codesearch-indexer
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app: indexer}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: codesearch-nats
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app: nats}

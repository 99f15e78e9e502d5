apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: codesearch-gateway
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: codesearch-gateway}
  minReplicas: 2
  maxReplicas: 6
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: AverageValue, averageValue: 500m}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: codesearch-agent
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: StatefulSet, name: codesearch-agent}
  minReplicas: 2
  maxReplicas: 6
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: AverageValue, averageValue: 700m}
  # A new agent first builds its own index, so agents come slowly and stay long.
  behavior:
    scaleUp: {stabilizationWindowSeconds: 300}
    scaleDown: {stabilizationWindowSeconds: 3600}

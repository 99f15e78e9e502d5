apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: codesearch
labels:
  - pairs: {app.kubernetes.io/part-of: codesearch}
    includeTemplates: true
resources:
  - namespace.yaml
  - gateway.yaml
  - agent.yaml
  - indexer.yaml
  - nats.yaml
  - chroma.yaml
  - tracing.yaml
  - network-policies.yaml
# Generated names carry a hash of the content, so a change restarts the pods that read it.
configMapGenerator:
  - name: codesearch-settings
    envs: [settings.env]
  - name: codesearch-config
    files: [config.yaml]
  - name: codesearch-nats
    files: [nats.conf, cluster.conf]
  - name: codesearch-collector
    files: [collector.yaml]
patches:
  - path: restricted.yaml
    target: {kind: Deployment|StatefulSet}

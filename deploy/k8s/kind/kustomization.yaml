# One of everything, small enough for a laptop, with a git server to test against. `make e2e` deploys it.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: codesearch
resources:
  - ../base
  - git-server.yaml
images:
  - {name: codesearch, newTag: e2e}
configMapGenerator:
  - name: codesearch-settings
    behavior: merge
    literals: [OTEL_BSP_SCHEDULE_DELAY=200]
  - name: codesearch-config
    behavior: replace
    files: [config.yaml]
patches:
  - target: {kind: Deployment|StatefulSet}
    patch: |
      - {op: replace, path: /spec/template/spec/containers/0/resources/requests, value: {cpu: 20m, memory: 64Mi}}

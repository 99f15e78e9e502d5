# Survives the loss of any one pod. Replace example.com here, in ingress.yaml and in config.yaml.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: codesearch
resources:
  - ../base
  - ingress.yaml
  - autoscaling.yaml
  - disruption-budgets.yaml
images:
  - {name: codesearch, newName: registry.example.com/codesearch, newTag: 0.1.0}
replicas:
  - {name: codesearch-indexer, count: 2}
  - {name: codesearch-nats, count: 3}
configMapGenerator:
  - name: codesearch-settings
    behavior: merge
    literals:
      - CODESEARCH_PUBLIC_URL=https://codesearch.example.com
      - CODESEARCH_NATS_REPLICAS=3
      - "CODESEARCH_NATS_URL=\
        nats://codesearch-nats-0.codesearch-nats:4222,\
        nats://codesearch-nats-1.codesearch-nats:4222,\
        nats://codesearch-nats-2.codesearch-nats:4222"
      # For sign-in, with the client's secret in the Secret codesearch-oidc:
      # - CODESEARCH_OIDC_ISSUER=https://login.example.com
      # - CODESEARCH_OIDC_CLIENT_ID=codesearch
  - name: codesearch-config
    behavior: replace
    files: [config.yaml]
  - name: codesearch-nats
    behavior: merge
    files: [cluster.conf]
patches:
  - target: {name: codesearch-(gateway|agent|indexer|nats), kind: Deployment|StatefulSet}
    patch: |
      - op: add
        path: /spec/template/spec/topologySpreadConstraints
        value:
          - topologyKey: kubernetes.io/hostname
            maxSkew: 1
            whenUnsatisfiable: ScheduleAnyway
            labelSelector: {}
            matchLabelKeys: [app]
  # Longer than DNS answers are cached, so that gateways can find a new agent before the next one stops.
  - target: {name: codesearch-(agent|nats), kind: StatefulSet}
    patch: |
      - {op: add, path: /spec/minReadySeconds, value: 35}
  - target: {name: codesearch-agent, kind: StatefulSet}
    patch: |
      - op: replace
        path: /spec/template/spec/containers/0/resources
        value: {requests: {cpu: "1", memory: 2Gi}, limits: {memory: 8Gi}}
  - target: {name: codesearch-indexer, kind: StatefulSet}
    patch: |
      - op: replace
        path: /spec/template/spec/containers/0/resources
        value: {requests: {cpu: "2", memory: 2Gi}, limits: {cpu: "4", memory: 8Gi}}

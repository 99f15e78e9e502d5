# Nothing comes in. Out go only DNS and connections within the namespace, which the receiver's policy decides on.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: codesearch-default
spec:
  podSelector: {}
  policyTypes: [Ingress, Egress]
  egress:
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
    - to: [{podSelector: {}}]
---
# Git hosts, the sign-in provider and an embeddings endpoint may be anywhere, but not at a link-local address.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: codesearch-outside
spec:
  podSelector:
    matchExpressions: [{key: app, operator: In, values: [agent, indexer]}]
  policyTypes: [Egress]
  egress:
    - to:
        - namespaceSelector: {}
        - ipBlock: {cidr: 0.0.0.0/0, except: [169.254.0.0/16]}
        - ipBlock: {cidr: "2000::/3"}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: codesearch-metrics
spec:
  podSelector:
    matchExpressions: [{key: app, operator: In, values: [gateway, agent, indexer]}]
  ingress:
    - ports: [{port: 9090}]
      from:
        - namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: monitoring}}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: codesearch-gateway
spec:
  podSelector:
    matchLabels: {app: gateway}
  ingress:
    - ports: [{port: 8080}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: codesearch-agent
spec:
  podSelector:
    matchLabels: {app: agent}
  ingress:
    - ports: [{port: 50051}]
      from:
        - podSelector: {matchLabels: {app: gateway}}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: codesearch-nats
spec:
  podSelector:
    matchLabels: {app: nats}
  ingress:
    - ports: [{port: 4222}]
      from:
        - podSelector: {matchLabels: {app: agent}}
        - podSelector: {matchLabels: {app: indexer}}
    - ports: [{port: 6222}]
      from:
        - podSelector: {matchLabels: {app: nats}}
---
# Chroma's server has no authentication: this policy is all that guards it.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: codesearch-chroma
spec:
  podSelector:
    matchLabels: {app: chroma}
  ingress:
    - ports: [{port: 8000}]
      from:
        - podSelector: {matchLabels: {app: agent}}
        - podSelector: {matchLabels: {app: indexer}}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: codesearch-collector
spec:
  podSelector:
    matchLabels: {app: collector}
  ingress:
    - ports: [{port: 4318}]
      from:
        - podSelector: {matchLabels: {app: gateway}}
        - podSelector: {matchLabels: {app: agent}}
        - podSelector: {matchLabels: {app: indexer}}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: codesearch-jaeger
spec:
  podSelector:
    matchLabels: {app: jaeger}
  ingress:
    - ports: [{port: 4318}]
      from:
        - podSelector: {matchLabels: {app: collector}}

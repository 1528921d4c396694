apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: lanai-deny-ingress
  namespace: lanai-system
spec:
  podSelector: {}
  policyTypes: [Ingress]
---
# These talk only to their fellows. The engine, evaluator, Git adapters and controller also need
# the API server, and issuers, registries or Git hosts, none of which a selector can name.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: lanai-stay-inside
  namespace: lanai-system
spec:
  podSelector:
    matchExpressions:
      - key: app.kubernetes.io/component
        operator: In
        values: [gateway, validation, lifecycle, draft, task]
  policyTypes: [Egress]
  egress:
    - to: [{podSelector: {}}]
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: lanai-deny-egress
  namespace: lanai-system
spec:
  podSelector:
    matchExpressions:
      - {key: app.kubernetes.io/component, operator: In, values: [runner, redis]}
  policyTypes: [Egress]

apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../template
components:
  - ../uses-redis
nameSuffix: -engine
labels:
  - includeSelectors: true
    pairs: {app.kubernetes.io/name: lanai-engine, app.kubernetes.io/component: engine}
patches:
  - path: patch.yaml
  - target: {kind: NetworkPolicy}
    patch: |
      - op: replace
        path: /spec/ingress/0/from/0/podSelector/matchExpressions/0/values
        value: [gateway]

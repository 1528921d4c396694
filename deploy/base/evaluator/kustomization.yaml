apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../template
nameSuffix: -evaluator
labels:
  - includeSelectors: true
    pairs: {app.kubernetes.io/name: lanai-evaluator, app.kubernetes.io/component: evaluator}
patches:
  - path: patch.yaml
  - target: {kind: NetworkPolicy}
    patch: |
      - op: replace
        path: /spec/ingress/0/from/0/podSelector/matchExpressions/0/values
        value: [engine, task]

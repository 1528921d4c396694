apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../template
nameSuffix: -runner
labels:
  - includeSelectors: true
    pairs: {app.kubernetes.io/name: lanai-runner, app.kubernetes.io/component: runner}
patches:
  - target: {kind: NetworkPolicy}
    patch: |
      - op: replace
        path: /spec/ingress/0/from/0/podSelector/matchExpressions/0/values
        value: [evaluator]

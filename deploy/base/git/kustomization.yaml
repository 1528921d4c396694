apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../template
components:
  - ../uses-redis
nameSuffix: -git
labels:
  - includeSelectors: true
    pairs: {app.kubernetes.io/name: lanai-git, app.kubernetes.io/component: git}
patches:
  - path: patch.yaml
  - target: {kind: NetworkPolicy}
    patch: |
      - op: replace
        path: /spec/ingress/0/from/0/podSelector/matchExpressions/0/values
        value: [engine, validation, draft, task, git]
  - target: {kind: Deployment}
    options: {allowKindChange: true}
    patch: |
      - {op: replace, path: /kind, value: StatefulSet}
      - {op: add, path: /spec/serviceName, value: lanai-git}
      - {op: add, path: /spec/podManagementPolicy, value: Parallel}

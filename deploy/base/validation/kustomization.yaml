apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../template
components:
  - ../uses-redis
nameSuffix: -validation
labels:
  - includeSelectors: true
    pairs: {app.kubernetes.io/name: lanai-validation, app.kubernetes.io/component: validation}

apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../template
components:
  - ../uses-redis
nameSuffix: -draft
labels:
  - includeSelectors: true
    pairs: {app.kubernetes.io/name: lanai-draft, app.kubernetes.io/component: draft}

apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../template
nameSuffix: -lifecycle
labels:
  - includeSelectors: true
    pairs: {app.kubernetes.io/name: lanai-lifecycle, app.kubernetes.io/component: lifecycle}

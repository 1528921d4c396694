apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../template
components:
  - ../uses-redis
nameSuffix: -task
labels:
  - includeSelectors: true
    pairs: {app.kubernetes.io/name: lanai-task, app.kubernetes.io/component: task}
patches:
  - path: patch.yaml

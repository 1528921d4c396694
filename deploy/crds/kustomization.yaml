apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - functionconfigs.yaml
  - packagerevisions.yaml
  - repositories.yaml
  - servicetemplates.yaml

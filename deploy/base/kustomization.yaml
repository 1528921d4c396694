apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../crds
  - common
  - redis
  - git
  - runner
  - evaluator
  - task
  - draft
  - lifecycle
  - validation
  - engine
  - gateway
  - ../wrapper
  - ../controller
configurations:
  - images.yaml

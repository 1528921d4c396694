apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - namespace.yaml
  - policies.yaml
  - state.yaml
configMapGenerator:
  - name: lanai-settings
    namespace: lanai-system
    files: [settings.yaml]
  - name: lanai-wiring
    namespace: lanai-system
    envs: [wiring.env]

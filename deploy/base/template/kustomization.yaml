# What the services have in common. Each base adds its name and labels, and says who may call it.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: lanai-system
resources:
  - service.yaml

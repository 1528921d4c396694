apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
# admission.yaml and deployment.yaml also spell this namespace, where kustomize cannot change it.
namespace: lanai-system
resources:
  - admission.yaml
  - deployment.yaml
  - rbac.yaml
  - user-roles.yaml

# All of Lanai. docs/kubernetes.md says how to install it from an overlay that names your images.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - base

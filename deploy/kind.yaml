# kind create cluster --config deploy/kind.yaml
apiVersion: kind.x-k8s.io/v1alpha4
kind: Cluster
name: lanai
nodes:
  - role: control-plane

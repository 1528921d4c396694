apiVersion: v1
kind: Namespace
metadata:
  name: lanai-system
  labels:
    pod-security.kubernetes.io/enforce: restricted

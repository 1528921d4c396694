apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {kind: Deployment}
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/env/-
        value:
          name: LANAI_REDIS_URL
          valueFrom:
            secretKeyRef: {name: lanai-tokens, key: redis-url}

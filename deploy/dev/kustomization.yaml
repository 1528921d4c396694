# What the Tiltfile deploys: one replica of each service, ready to be live-updated, and sample repositories.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../base
  - samples.yaml
patches:
  - target: {kind: Deployment, namespace: lanai-system}
    patch: |
      - {op: replace, path: /spec/replicas, value: 1}
  - target: {kind: Deployment|StatefulSet, labelSelector: "app.kubernetes.io/name notin (lanai-redis, git-server)"}
    patch: |
      - {op: add, path: /spec/template/spec/containers/0/command/0, value: reload}
      - {op: replace, path: /spec/template/spec/containers/0/securityContext/readOnlyRootFilesystem, value: false}

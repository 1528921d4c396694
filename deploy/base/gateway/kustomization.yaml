apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../template
nameSuffix: -gateway
labels:
  - includeSelectors: true
    pairs: {app.kubernetes.io/name: lanai-gateway, app.kubernetes.io/component: gateway}
patches:
  - path: patch.yaml
  - target: {kind: Service}
    patch: |
      - {op: remove, path: /spec/clusterIP}
      - {op: replace, path: /spec/ports/0/port, value: 7650}
  - target: {kind: NetworkPolicy}
    patch: |
      - op: replace
        path: /spec/ingress
        value:
          - ports: [{port: grpc}]
            from:
              - podSelector:
                  matchExpressions:
                    - {key: app.kubernetes.io/name, operator: In, values: [lanai-controller]}
              - namespaceSelector:
                  matchLabels: {lanai.dev/client: "true"}

# Has the gateway end TLS. The Secret lanai-gateway-tls holds tls.crt, tls.key and ca.crt,
# and its certificate names `lanai-gateway` among its hosts.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - path: patch.yaml
  - target: {kind: Service, name: lanai-gateway}
    patch: |
      - {op: replace, path: /spec/ports/0/appProtocol, value: https}

apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: lanai-evaluator
  namespace: lanai-functions
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: lanai-evaluator}
subjects:
  - {kind: ServiceAccount, name: lanai-evaluator, namespace: lanai-system}

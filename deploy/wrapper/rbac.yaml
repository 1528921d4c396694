# The function pods' namespace, and all that the evaluator may do in it.
# Bind the role to the evaluator's service account.
apiVersion: v1
kind: Namespace
metadata:
  name: lanai-functions
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: lanai-evaluator
  namespace: lanai-functions
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, watch, create, patch, delete]
  - apiGroups: [""]
    resources: [services]
    verbs: [get, create]
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get, create, patch]
  - apiGroups: [""]
    resources: [events, podtemplates]
    verbs: [list, watch]
  - apiGroups: [networking.k8s.io]
    resources: [networkpolicies]
    verbs: [get, create]
  - apiGroups: [config.porch.kpt.dev]
    resources: [functionconfigs, servicetemplates]
    verbs: [list, watch]
  - apiGroups: [config.porch.kpt.dev]
    resources: [functionconfigs/status]
    verbs: [patch]

apiVersion: v1
kind: ServiceAccount
metadata:
  name: lanai-controller
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: lanai-controller
rules:
  - apiGroups: [porch.kpt.dev]
    resources: [packagerevisions]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [config.porch.kpt.dev]
    resources: [repositories]
    verbs: [get, list, watch, patch]
  - apiGroups: [porch.kpt.dev, config.porch.kpt.dev]
    resources: [packagerevisions/status, repositories/status]
    verbs: [patch]
  # By name only: it cannot list or watch Secrets.
  - apiGroups: [""]
    resources: [secrets, namespaces]
    verbs: [get]
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
  # Removing the definition deletes every resource, and must delete nothing in Git.
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    resourceNames: [packagerevisions.porch.kpt.dev]
    verbs: [get]
  - apiGroups: [authorization.k8s.io]
    resources: [subjectaccessreviews]
    verbs: [create]
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations]
    resourceNames: [lanai-controller]
    verbs: [list, watch, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: lanai-controller
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: lanai-controller}
subjects:
  - {kind: ServiceAccount, name: lanai-controller}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: lanai-controller
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [lanai-controller]
    verbs: [get, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: lanai-controller
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: lanai-controller}
subjects:
  - {kind: ServiceAccount, name: lanai-controller}

# Bind these with a RoleBinding in each namespace. Only the viewer is added to Kubernetes' own roles.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: lanai-viewer
  labels:
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - apiGroups: [porch.kpt.dev, config.porch.kpt.dev]
    resources: [packagerevisions, repositories]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: lanai-author
rules:
  - apiGroups: [porch.kpt.dev]
    resources: [packagerevisions]
    verbs: [get, list, watch, create, update, patch, delete, deletecollection]
  - apiGroups: [config.porch.kpt.dev]
    resources: [repositories]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: lanai-approver
rules:
  - apiGroups: [porch.kpt.dev]
    resources: [packagerevisions]
    verbs: [get, list, watch, create, update, patch, delete, deletecollection]
  - apiGroups: [config.porch.kpt.dev]
    resources: [repositories]
    verbs: [get, list, watch]
  # The permission to publish, and to delete what is published. The admission policy checks it.
  - apiGroups: [porch.kpt.dev]
    resources: [packagerevisions/approval]
    verbs: [update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: lanai-repository-admin
rules:
  - apiGroups: [config.porch.kpt.dev]
    resources: [repositories]
    verbs: [get, list, watch, create, update, patch, delete, deletecollection]

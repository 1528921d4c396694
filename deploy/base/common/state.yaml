# All that Lanai stores outside Git. A role cannot choose Secrets by label, so each owner has a namespace.
apiVersion: v1
kind: Namespace
metadata:
  name: lanai-repositories
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: lanai-git
  namespace: lanai-repositories
rules:
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get, list, create, patch, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: lanai-git
  namespace: lanai-repositories
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: lanai-git}
subjects:
  - {kind: ServiceAccount, name: lanai-git, namespace: lanai-system}
---
apiVersion: v1
kind: Namespace
metadata:
  name: lanai-access
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: lanai-engine
  namespace: lanai-access
rules:
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get, list, create, patch, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: lanai-engine
  namespace: lanai-access
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: lanai-engine}
subjects:
  - {kind: ServiceAccount, name: lanai-engine, namespace: lanai-system}

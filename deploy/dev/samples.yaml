apiVersion: apps/v1
kind: Deployment
metadata:
  name: git-server
  namespace: default
  labels: &labels
    app.kubernetes.io/name: git-server
spec:
  selector:
    matchLabels: *labels
  template:
    metadata:
      labels: *labels
    spec:
      automountServiceAccountToken: false
      containers:
        - name: git
          image: lanai-git-server
          readinessProbe:
            tcpSocket: {port: 8080}
            periodSeconds: 2
---
apiVersion: v1
kind: Service
metadata:
  name: git-server
  namespace: default
spec:
  selector:
    app.kubernetes.io/name: git-server
  ports:
    - {port: 80, targetPort: 8080}
---
apiVersion: config.porch.kpt.dev/v1alpha1
kind: Repository
metadata:
  name: blueprints
  namespace: default
spec:
  type: git
  git:
    repo: http://git-server.default/blueprints.git
---
apiVersion: config.porch.kpt.dev/v1alpha1
kind: Repository
metadata:
  name: sites
  namespace: default
spec:
  type: git
  deployment: true
  git:
    repo: http://git-server.default/sites.git

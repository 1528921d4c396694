# A cache, with no disk: the Git adapters fill it again. A StatefulSet never runs two at once.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: lanai-redis
  labels: &labels
    app.kubernetes.io/name: lanai-redis
    app.kubernetes.io/component: redis
    app.kubernetes.io/part-of: lanai
spec:
  replicas: 1
  serviceName: lanai-redis
  selector:
    matchLabels: *labels
  template:
    metadata:
      labels: *labels
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: redis
          image: docker.io/library/redis:8
          command: [redis-server, --save, "", --dir, /, --requirepass, $(PASSWORD)]
          env:
            - name: PASSWORD
              valueFrom:
                secretKeyRef: {name: lanai-tokens, key: redis}
          ports:
            - {name: redis, containerPort: 6379}
          readinessProbe:
            tcpSocket: {port: redis}
            periodSeconds: 1
            timeoutSeconds: 5
          livenessProbe:
            tcpSocket: {port: redis}
            periodSeconds: 20
            timeoutSeconds: 15
          resources:
            requests: {cpu: 50m, memory: 256Mi}
            limits: {cpu: "1", memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
---
apiVersion: v1
kind: Service
metadata:
  name: lanai-redis
spec:
  selector:
    app.kubernetes.io/name: lanai-redis
  ports:
    - {name: redis, port: 6379, targetPort: redis}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: lanai-redis
spec:
  # There is one pod, and a stricter budget would stop a node from ever being drained.
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: lanai-redis
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: lanai-redis
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: lanai-redis
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: redis}]
      from:
        - podSelector:
            matchExpressions:
              - key: app.kubernetes.io/component
                operator: In
                values: [engine, validation, draft, task, git]

apiVersion: apps/v1
kind: Deployment
metadata:
  name: lanai-controller
  labels: &labels
    app.kubernetes.io/name: lanai-controller
spec:
  # One leads. All answer the webhook.
  replicas: 2
  selector:
    matchLabels: *labels
  template:
    metadata:
      labels: *labels
    spec:
      serviceAccountName: lanai-controller
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: *labels
      containers:
        - name: controller
          image: lanai
          command: [python, -m, lanai_controller]
          args: [--host=0.0.0.0, --namespace=lanai-system, --identity=$(POD_NAME)]
          env:
            - name: POD_NAME
              valueFrom: {fieldRef: {fieldPath: metadata.name}}
            - {name: LANAI_SERVER, value: "lanai-gateway:7650"}
            - {name: LANAI_PLAINTEXT, value: "1"}
            - name: LANAI_CONTROLLER_TOKEN
              valueFrom: {secretKeyRef: {name: lanai-tokens, key: controller}}
          ports:
            - {name: health, containerPort: 8081}
            - {name: webhook, containerPort: 9443}
          startupProbe:
            httpGet: {path: /healthz, port: health}
            periodSeconds: 1
            failureThreshold: 180
          livenessProbe:
            httpGet: {path: /healthz, port: health}
            timeoutSeconds: 10
          readinessProbe:
            httpGet: {path: /readyz, port: health}
            periodSeconds: 3
            timeoutSeconds: 5
          resources:
            requests: {cpu: 50m, memory: 128Mi}
            limits: {cpu: "1", memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: tmp
          emptyDir: {medium: Memory, sizeLimit: 1Mi}
---
apiVersion: v1
kind: Service
metadata:
  name: lanai-controller
spec:
  selector:
    app.kubernetes.io/name: lanai-controller
  ports:
    - {name: webhook, port: 443, targetPort: webhook}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: lanai-controller
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: lanai-controller
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: lanai-controller
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: lanai-controller
  policyTypes: [Ingress]
  # No selector can name the API server. Neither port changes anything.
  ingress:
    - ports: [{port: webhook}, {port: health}]

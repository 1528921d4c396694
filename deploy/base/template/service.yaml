apiVersion: v1
kind: ServiceAccount
metadata:
  name: lanai
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: lanai
spec:
  replicas: 2
  selector:
    matchLabels: &labels
      app.kubernetes.io/part-of: lanai
  template:
    metadata:
      labels: *labels
    spec:
      serviceAccountName: lanai
      automountServiceAccountToken: false
      # Their variables, such as LANAI_GIT_PORT, could pass for settings.
      enableServiceLinks: false
      terminationGracePeriodSeconds: 35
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
        - name: service
          image: lanai
          command: [python, -m, lanai_serve, $(COMPONENT)]
          envFrom:
            - configMapRef: {name: lanai-wiring}
          env:
            - name: COMPONENT
              valueFrom:
                fieldRef: {fieldPath: "metadata.labels['app.kubernetes.io/component']"}
            - name: LANAI_SERVICES_TOKEN
              valueFrom:
                secretKeyRef: {name: lanai-tokens, key: services}
          ports:
            - {name: grpc, containerPort: 9000}
            - {name: metrics, containerPort: 9464}
          startupProbe:
            grpc: {port: 9000}
            periodSeconds: 1
            timeoutSeconds: 5
            failureThreshold: 300
          readinessProbe:
            grpc: {port: 9000}
            periodSeconds: 5
            timeoutSeconds: 5
          livenessProbe:
            grpc: {port: 9000}
            periodSeconds: 20
            timeoutSeconds: 15
            failureThreshold: 6
          resources:
            requests: {cpu: 50m, memory: 96Mi}
            limits: {cpu: "1", memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: settings, mountPath: /etc/lanai, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: settings
          configMap: {name: lanai-settings}
        - name: tmp
          emptyDir: {}
---
apiVersion: v1
kind: Service
metadata:
  name: lanai
spec:
  # Callers balance each call over the pods' addresses. One address would balance only connections.
  clusterIP: None
  selector:
    app.kubernetes.io/part-of: lanai
  ports:
    - {name: grpc, port: 9000, targetPort: grpc, appProtocol: kubernetes.io/h2c}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: lanai
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/part-of: lanai
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: lanai
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/part-of: lanai
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: grpc}]
      from:
        - podSelector:
            matchExpressions:
              - {key: app.kubernetes.io/component, operator: In, values: [engine]}
    - ports: [{port: metrics}]
      from:
        - namespaceSelector:
            matchLabels: {lanai.dev/monitoring: "true"}

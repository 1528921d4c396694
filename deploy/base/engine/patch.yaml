apiVersion: apps/v1
kind: Deployment
metadata:
  name: lanai
spec:
  template:
    spec:
      automountServiceAccountToken: true
      containers:
        - name: service
          env:
            - {name: LANAI_REGISTRY_NAMESPACE, value: lanai-access}
            - name: LANAI_TOKEN
              valueFrom:
                secretKeyRef: {name: lanai-tokens, key: admin}
            - name: LANAI_CONTROLLER_TOKEN
              valueFrom:
                secretKeyRef: {name: lanai-tokens, key: controller}
          resources:
            requests: {cpu: 100m, memory: 128Mi}

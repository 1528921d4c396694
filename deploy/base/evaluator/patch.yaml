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
            - {name: LANAI_WRAPPER_IMAGE, value: lanai-wrapper}
          resources:
            requests: {cpu: 100m, memory: 192Mi}
            limits: {cpu: "2", memory: 3Gi}

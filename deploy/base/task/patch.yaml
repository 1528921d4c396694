apiVersion: apps/v1
kind: Deployment
metadata:
  name: lanai
spec:
  template:
    spec:
      containers:
        - name: service
          resources:
            requests: {memory: 160Mi}
            limits: {cpu: "2", memory: 3Gi}

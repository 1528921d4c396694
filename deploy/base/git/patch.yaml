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
            - {name: LANAI_REGISTRY_NAMESPACE, value: lanai-repositories}
            - name: LANAI_SHARDS_INDEX
              valueFrom:
                fieldRef: {fieldPath: "metadata.labels['apps.kubernetes.io/pod-index']"}
            # Change it together with `replicas`.
            - {name: LANAI_SHARDS_COUNT, value: "2"}
          resources:
            requests: {cpu: 100m, memory: 160Mi}
---
apiVersion: v1
kind: Service
metadata:
  name: lanai
spec:
  # Adapters find each other before they are ready.
  publishNotReadyAddresses: true

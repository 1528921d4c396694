apiVersion: apps/v1
kind: Deployment
metadata:
  name: lanai-gateway
  namespace: lanai-system
spec:
  template:
    spec:
      containers:
        - name: service
          env:
            - {name: LANAI_TLS_ENDED_BY_PROXY, $patch: delete}
            - {name: LANAI_TLS_CERT_FILE, value: /etc/tls/tls.crt}
            - {name: LANAI_TLS_KEY_FILE, value: /etc/tls/tls.key}
          readinessProbe:
            httpGet: {scheme: HTTPS}
          volumeMounts:
            - {name: tls, mountPath: /etc/tls, readOnly: true}
      volumes:
        - name: tls
          secret: {secretName: lanai-gateway-tls}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: lanai-controller
  namespace: lanai-system
spec:
  template:
    spec:
      containers:
        - name: controller
          env:
            - {name: LANAI_PLAINTEXT, $patch: delete}
            - {name: LANAI_CA_FILE, value: /etc/tls/ca.crt}
          volumeMounts:
            - {name: tls, mountPath: /etc/tls, readOnly: true}
      volumes:
        - name: tls
          secret:
            secretName: lanai-gateway-tls
            items: [{key: ca.crt, path: ca.crt}]

apiVersion: apps/v1
kind: Deployment
metadata:
  name: lanai
spec:
  template:
    spec:
      containers:
        - name: service
          env:
            - {name: LANAI_SERVICES_TOKEN, $patch: delete}
            - {name: LANAI_HOST, value: 0.0.0.0}
            # Clear text inside the cluster. A proxy in front ends TLS, or the component deploy/tls adds it.
            - {name: LANAI_TLS_ENDED_BY_PROXY, value: "true"}
          ports:
            - {$patch: replace}
            - {name: grpc, containerPort: 7650}
          startupProbe: {grpc: null, tcpSocket: {port: grpc}}
          livenessProbe: {grpc: null, tcpSocket: {port: grpc}}
          readinessProbe: {grpc: null, httpGet: {path: /healthz, port: grpc}, periodSeconds: 2}
          lifecycle:
            preStop:
              exec:
                command: [python, -m, lanai_gateway.drain]

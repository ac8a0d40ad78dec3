apiVersion: apps/v1
kind: Deployment
metadata:
  name: phonebrand
spec:
  replicas: 2
  template:
    spec:
      containers:
        - name: phonebrand
          args: [gateway, --metrics-port, "9100"]
          ports: [{name: http, containerPort: 8000}]
          livenessProbe:
            httpGet: {port: http, path: /healthz}
          # Not the fleet's /readyz: while a stage has no worker, photos must still be taken in.
          readinessProbe:
            httpGet: {port: http, path: /healthz}
          lifecycle:
            preStop:
              exec: {command: [sleep, "5"]}  # until the Service has stopped sending requests here
          resources:
            requests: {cpu: 500m}

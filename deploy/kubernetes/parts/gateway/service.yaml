apiVersion: v1
kind: Service
metadata:
  name: phonebrand
spec:
  selector: {app.kubernetes.io/name: phonebrand}
  ports: [{name: http, port: 8000, targetPort: http}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: phonebrand
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: phonebrand}

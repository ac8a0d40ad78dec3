apiVersion: apps/v1
kind: Deployment
metadata:
  name: any
spec:
  strategy:
    rollingUpdate: {maxUnavailable: 1, maxSurge: 0}  # there may be no card to spare
  template:
    spec:
      tolerations: [{key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}]
      containers:
        - name: phonebrand
          image: phonebrand-cuda
          resources:
            requests: {nvidia.com/gpu: 1, memory: 4Gi}
            limits: {nvidia.com/gpu: 1}

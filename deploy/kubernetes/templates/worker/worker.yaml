apiVersion: apps/v1
kind: Deployment
metadata:
  name: phonebrand
spec:
  progressDeadlineSeconds: 1200  # a first start downloads and converts the weights
  template:
    spec:
      # The step in hand may take PHONEBRAND_STEP_TIMEOUT_SECONDS.
      terminationGracePeriodSeconds: 130
      containers:
        - name: phonebrand
          args: [worker, STAGE, --metrics-port, "9100"]
          volumeMounts: [{name: weights, mountPath: /weights}]
      volumes:
        - name: weights
          persistentVolumeClaim: {claimName: weights}

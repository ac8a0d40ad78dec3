apiVersion: v1
kind: Namespace
metadata:
  name: phonebrand
  labels:
    pod-security.kubernetes.io/enforce: restricted

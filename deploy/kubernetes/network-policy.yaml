# Only the gateway's API is open to the whole cluster. Metrics ask for no key.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: phonebrand
spec:
  podSelector: {}
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: 8000}]
    - ports: [{port: 9100}]
      from:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: monitoring}
    - ports: [{port: 6379}]
      from:
        - podSelector: {}
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: keda}

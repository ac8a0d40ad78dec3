apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../../templates/part]
nameSuffix: -sweeper
labels: [{pairs: {app.kubernetes.io/component: sweeper}, includeSelectors: true}]
patches:
  - target: {kind: Deployment}
    patch: |
      - {op: add, path: /spec/template/spec/containers/0/args, value: [sweeper, --metrics-port, "9100"]}

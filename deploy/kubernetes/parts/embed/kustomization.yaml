apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../../templates/worker]
nameSuffix: -embed
labels: [{pairs: {app.kubernetes.io/component: embed}, includeSelectors: true}]
patches:
  - target: {kind: Deployment}
    patch: |
      - {op: replace, path: /spec/template/spec/containers/0/args/1, value: embed}
      - op: replace
        path: /spec/template/spec/containers/0/resources/requests
        value: {cpu: 2, memory: 2Gi}
  - target: {kind: ScaledObject}
    patch: |
      - {op: replace, path: /spec/triggers/0/metadata/listName, value: "phonebrand:queue:embed"}
      - {op: replace, path: /spec/triggers/1/metadata/listName, value: "phonebrand:queue:embed:9"}

apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../../templates/worker]
nameSuffix: -read
labels: [{pairs: {app.kubernetes.io/component: read}, includeSelectors: true}]
patches:
  - target: {kind: Deployment}
    patch: |
      - {op: replace, path: /spec/template/spec/containers/0/args/1, value: read}
      - op: replace
        path: /spec/template/spec/containers/0/resources/requests
        value: {cpu: 1, memory: 1Gi}
  - target: {kind: ScaledObject}
    patch: |
      - {op: replace, path: /spec/triggers/0/metadata/listName, value: "phonebrand:queue:read"}
      - {op: replace, path: /spec/triggers/1/metadata/listName, value: "phonebrand:queue:read:9"}

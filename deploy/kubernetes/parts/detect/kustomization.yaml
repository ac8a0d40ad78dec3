apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../../templates/worker]
nameSuffix: -detect
labels: [{pairs: {app.kubernetes.io/component: detect}, includeSelectors: true}]
patches:
  - target: {kind: Deployment}
    patch: |
      - {op: replace, path: /spec/template/spec/containers/0/args/1, value: detect}
      - op: replace
        path: /spec/template/spec/containers/0/resources/requests
        value: {cpu: 1, memory: 1Gi}
  - target: {kind: ScaledObject}
    patch: |
      - {op: replace, path: /spec/triggers/0/metadata/listName, value: "phonebrand:queue:detect"}
      - {op: replace, path: /spec/triggers/1/metadata/listName, value: "phonebrand:queue:detect:9"}

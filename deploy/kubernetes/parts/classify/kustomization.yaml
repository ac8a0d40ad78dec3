apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../../templates/worker]
nameSuffix: -classify
labels: [{pairs: {app.kubernetes.io/component: classify}, includeSelectors: true}]
patches:
  - target: {kind: Deployment}
    patch: |
      - {op: replace, path: /spec/template/spec/containers/0/args/1, value: classify}
      - op: replace
        path: /spec/template/spec/containers/0/resources/requests
        value: {cpu: 250m, memory: 512Mi}
  - target: {kind: ScaledObject}
    patch: |
      - {op: replace, path: /spec/triggers/0/metadata/listName, value: "phonebrand:queue:classify"}
      - {op: replace, path: /spec/triggers/1/metadata/listName, value: "phonebrand:queue:classify:9"}

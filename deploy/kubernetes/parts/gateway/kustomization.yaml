apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../../templates/part, service.yaml]
nameSuffix: -gateway
labels: [{pairs: {app.kubernetes.io/component: gateway}, includeSelectors: true}]
patches: [{path: gateway.yaml}]

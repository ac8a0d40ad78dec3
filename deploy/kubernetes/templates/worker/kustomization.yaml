apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../part, scaling.yaml]
patches: [{path: worker.yaml}]
configurations: [scale-target.yaml]

# Gives a GPU to each worker of the stages that run a network.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target:
      kind: Deployment
      labelSelector: app.kubernetes.io/component in (locate, detect, embed, read)
    path: gpu.yaml

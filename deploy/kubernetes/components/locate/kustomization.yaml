# Adds the stage that only a model with a detector has. List it before the gpu component.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources: [../../parts/locate]

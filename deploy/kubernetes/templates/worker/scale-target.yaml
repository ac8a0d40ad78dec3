# Tells kustomize to follow a Deployment's new name in its ScaledObject.
nameReference:
  - kind: Deployment
    fieldSpecs: [{kind: ScaledObject, path: spec/scaleTargetRef/name}]

# A fleet on an object store of yours. docs/cluster.md explains it.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: phonebrand  # templates/worker/scaling.yaml names it too, in Redis's address

resources:
  - namespace.yaml
  - network-policy.yaml
  - redis.yaml
  - weights.yaml
  - parts/gateway
  - parts/sweeper
  - parts/detect
  - parts/embed
  - parts/read
  - parts/classify
  - parts/fuse

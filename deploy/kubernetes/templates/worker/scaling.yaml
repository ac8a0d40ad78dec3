# A message is at most about a second of work, so one target suits every stage. Bulk is fed in
# four messages ahead for each worker, so a stage that cannot keep up stays over the target.
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: phonebrand
spec:
  scaleTargetRef: {name: phonebrand}
  minReplicaCount: 1
  maxReplicaCount: 10
  triggers:
    - name: live
      type: redis
      metadata: {address: "redis.phonebrand.svc:6379", listName: LIVE_QUEUE, listLength: "2"}
      authenticationRef: {name: redis}
    - name: bulk
      type: redis
      metadata: {address: "redis.phonebrand.svc:6379", listName: BULK_QUEUE, listLength: "2"}
      authenticationRef: {name: redis}

# One pod for each 10 jobs of the BullMQ queue mail that are waiting, running or due.
# redis.yaml shows how to add a login.
apiVersion: trimtab.dev/v1alpha1
kind: MetricSource
metadata:
  name: redis
spec:
  type: Redis
  redis:
    url: redis://redis.queues:6379/0
---
apiVersion: trimtab.dev/v1alpha1
kind: Autoscaler
metadata:
  name: web
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  minReplicas: 0
  maxReplicas: 20
  metrics:
  - type: Redis
    redis:
      sourceRef: {name: redis}
      list: bull:mail:wait
      target: {type: AverageValue, averageValue: "10"}

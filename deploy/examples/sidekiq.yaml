# One pod for each 5 Sidekiq jobs that are waiting, running or due. Match the 5 to the workers' concurrency.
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
      lists: ["queue:critical", "queue:default"]
      target: {type: AverageValue, averageValue: "5"}

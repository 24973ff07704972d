# One pod for each RQ job that is waiting, running or due, since a worker runs one at a time.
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
      lists: ["rq:queue:high", "rq:queue:default"]
      target: {type: AverageValue, averageValue: "1"}

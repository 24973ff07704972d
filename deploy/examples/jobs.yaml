# One Job for each item in a Redis list, and at most 20 at once.
apiVersion: trimtab.dev/v1alpha1
kind: MetricSource
metadata: {name: redis}
spec:
  type: Redis
  redis: {url: "redis://redis:6379"}
---
apiVersion: trimtab.dev/v1alpha1
kind: JobScaler
metadata: {name: encode}
spec:
  maxReplicas: 20
  metrics:
  - type: Redis
    redis:
      sourceRef: {name: redis}
      list: videos
      target: {type: AverageValue, averageValue: "1"}
  jobTemplate:
    spec:
      backoffLimit: 2
      template:
        spec:
          restartPolicy: Never
          containers:
          - {name: encode, image: registry.example.com/encode:1.0}

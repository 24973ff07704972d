# One pod for each 10 in the backlog that a service reports, as in {"stats": {"backlog": 23}}.
# Needs a Secret named dispatcher with the key token, labelled trimtab.dev/credentials=true.
apiVersion: trimtab.dev/v1alpha1
kind: MetricSource
metadata:
  name: dispatcher
spec:
  type: HTTP
  http:
    url: http://dispatcher:8080
    bearerToken: {name: dispatcher, key: token}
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
  - type: HTTP
    http:
      sourceRef: {name: dispatcher}
      path: /status
      json: stats.backlog
      target: {type: AverageValue, averageValue: "10"}

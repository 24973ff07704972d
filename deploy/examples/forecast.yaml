# One pod for each 100 requests a second, started in time to be ready when the requests are expected.
# Needs prometheus-source.yaml.
apiVersion: trimtab.dev/v1alpha1
kind: Autoscaler
metadata:
  name: web
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  minReplicas: 2
  maxReplicas: 20
  metrics:
  - type: Prometheus
    prometheus:
      sourceRef: {name: prometheus}
      query: sum(rate(http_requests_total{app="web"}[1m]))
      target: {type: AverageValue, averageValue: "100"}
  forecast:
    timeZone: Europe/Berlin

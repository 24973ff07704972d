# One pod from the first request, and none once there has been no request for about 35 minutes.
# Needs prometheus-source.yaml. Put your ingress's request counter in the query.
apiVersion: trimtab.dev/v1alpha1
kind: Autoscaler
metadata:
  name: web
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  minReplicas: 0
  maxReplicas: 1
  metrics:
  - name: requests
    type: Prometheus
    prometheus:
      sourceRef: {name: prometheus}
      query: |
        sum(
          max_over_time(ingress_requests_total{host="pr-123.example.com"}[5m])
            unless ingress_requests_total{host="pr-123.example.com"} offset 5m
          or increase(ingress_requests_total{host="pr-123.example.com"}[5m])
        )
      whenEmpty: Zero
      target: {type: AverageValue, averageValue: "1"}
  behavior:
    scaleDown: {stabilizationWindowSeconds: 1800}

# As many pods as a scaler for KEDA asks for, and the first one as soon as it pushes.
apiVersion: trimtab.dev/v1alpha1
kind: MetricSource
metadata:
  name: scaler
spec:
  type: ExternalScaler
  externalScaler:
    address: scaler:9090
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
  - type: ExternalScaler
    externalScaler:
      sourceRef: {name: scaler}
      metadata: {queue: jobs}
      push: true
      target: {type: AverageValue, averageValue: "1"}

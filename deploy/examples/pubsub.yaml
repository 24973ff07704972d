# One pod for each 10 messages that a Pub/Sub subscription has not acknowledged.
# Needs a Secret named google with the key key.json, labelled trimtab.dev/credentials=true.
apiVersion: trimtab.dev/v1alpha1
kind: MetricSource
metadata:
  name: google
spec:
  type: PubSub
  pubSub:
    googleLogin:
      serviceAccountKey: {name: google, key: key.json}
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
  - type: PubSub
    pubSub:
      sourceRef: {name: google}
      subscription: jobs
      target: {type: AverageValue, averageValue: "10"}

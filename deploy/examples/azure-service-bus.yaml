# One pod for each 10 active messages in a Service Bus subscription.
# Needs a Secret named bus with the key connection, labelled trimtab.dev/credentials=true.
apiVersion: trimtab.dev/v1alpha1
kind: MetricSource
metadata:
  name: bus
spec:
  type: AzureServiceBus
  azureServiceBus:
    connectionString: {name: bus, key: connection}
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
  - type: AzureServiceBus
    azureServiceBus:
      sourceRef: {name: bus}
      topic: orders
      subscription: billing
      target: {type: AverageValue, averageValue: "10"}

# One pod for each 10 messages in an Azure Storage queue.
# Needs a Secret named storage with the key connection, labelled trimtab.dev/credentials=true.
apiVersion: trimtab.dev/v1alpha1
kind: MetricSource
metadata:
  name: storage
spec:
  type: AzureQueue
  azureQueue:
    connectionString: {name: storage, key: connection}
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
  - type: AzureQueue
    azureQueue:
      sourceRef: {name: storage}
      queue: jobs
      target: {type: AverageValue, averageValue: "10"}

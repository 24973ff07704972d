# One pod for each 10 jobs that wait or run, and none after five minutes without any.
# Needs a Secret named database with the key connection, labelled trimtab.dev/credentials=true.
apiVersion: trimtab.dev/v1alpha1
kind: MetricSource
metadata:
  name: database
spec:
  type: SQL
  sql:
    engine: PostgreSQL
    connectionString: {name: database, key: connection}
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
  - type: SQL
    sql:
      sourceRef: {name: database}
      query: SELECT count(*) FROM jobs WHERE state IN ('queued', 'running')
      target: {type: AverageValue, averageValue: "10"}

apiVersion: v1
kind: Secret
metadata:
  name: prometheus-login
stringData:
  token: never-printed
---
apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
metadata:
  name: prometheus
spec:
  secretTargetRef:
  - {parameter: bearerToken, name: prometheus-login, key: token}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: orders
spec:
  scaleTargetRef:
    name: orders
  maxReplicaCount: 20
  cooldownPeriod: 600
  fallback: {failureThreshold: 3, replicas: 6}
  triggers:
  - type: prometheus
    metadata:
      serverAddress: http://127.0.0.1:9/
      query: |
        sum(
          rate(orders_total{state="new"}[2m])
        )
      threshold: "12.5"
      activationThreshold: "1"
      authModes: bearer
    authenticationRef:
      name: prometheus
  - type: cron
    name: lunch
    metadata:
      timezone: Europe/Lisbon
      start: 30 11 * * 1-5
      end: 0 14 * * 1-5
      desiredReplicas: "4"

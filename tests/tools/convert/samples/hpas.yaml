# One HPA of each version, among other kinds, as helm template prints them.
---
# Source: shop/templates/nothing.yaml
---
apiVersion: v1
kind: Service
metadata:
  name: cart
spec:
  ports:
  - port: 80
---
apiVersion: autoscaling/v1
kind: HorizontalPodAutoscaler
metadata:
  name: cart
  labels:
    team: checkout
    canary: "y"
    build: "1e3"
  annotations:
    example.com/owner: Zoë
    autoscaling.alpha.kubernetes.io/metrics: '[{"type":"Resource","resource":{"name":"memory","targetAverageValue":"512Mi"}}]'
    autoscaling.alpha.kubernetes.io/behavior: '{"ScaleUp":null,"ScaleDown":{"StabilizationWindowSeconds":60,"SelectPolicy":"Min","Policies":[{"Type":"Pods","Value":1,"PeriodSeconds":30}]}}'
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: cart}
  minReplicas: 2
  maxReplicas: 12
  targetCPUUtilizationPercentage: 65
---
apiVersion: autoscaling/v2beta1
kind: HorizontalPodAutoscaler
metadata:
  name: search
spec:
  scaleTargetRef: {apiVersion: extensions/v1beta1, kind: Deployment, name: search}
  maxReplicas: 8
  metrics:
  - type: Object
    object:
      target: {apiVersion: v1, kind: Service, name: search}
      metricName: requests
      targetValue: 2k
---
apiVersion: autoscaling/v2beta2
kind: HorizontalPodAutoscaler
metadata:
  name: mailer
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: StatefulSet, name: mailer}
  maxReplicas: 5
  metrics:
  - type: External
    external:
      metric:
        name: backlog
        selector:
          matchLabels: {queue: outbox}
      target: {type: AverageValue, averageValue: 30}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: gateway
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: gateway}
  minReplicas: 3
  maxReplicas: 40
  metrics:
  - type: ContainerResource
    containerResource:
      name: cpu
      container: proxy
      target: {type: Utilization, averageUtilization: 70}
  behavior:
    scaleUp:
      tolerance: 0.05

# One vLLM pod for each 16 requests that are running or waiting. Idle pods go first.
apiVersion: trimtab.dev/v1alpha1
kind: Autoscaler
metadata:
  name: web
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  minReplicas: 1
  maxReplicas: 8
  metrics:
  - name: running
    type: PodScrape
    podScrape: {port: 8000, gauge: "vllm:num_requests_running"}
  - name: waiting
    type: PodScrape
    podScrape: {port: 8000, gauge: "vllm:num_requests_waiting"}
  - name: requests
    type: Formula
    formula:
      expression: running + waiting
      target: {type: AverageValue, averageValue: "16"}
  busyPods: {metric: requests}
  behavior:
    scaleDown:
      stabilizationWindowSeconds: 900
      policies: [{type: Pods, value: 1, periodSeconds: 300}]

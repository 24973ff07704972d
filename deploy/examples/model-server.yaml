# vLLM pods that each run about 16 requests at once, and more of them as soon as requests queue.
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
    podScrape:
      port: 8000
      gauge: vllm:num_requests_running
      target: {type: AverageValue, averageValue: "16"}
  - name: waiting
    type: PodScrape
    podScrape:
      port: 8000
      gauge: vllm:num_requests_waiting
      target: {type: AverageValue, averageValue: "5"}
  behavior:
    scaleDown:
      stabilizationWindowSeconds: 900
      policies: [{type: Pods, value: 1, periodSeconds: 300}]

# Never regenerate this: clusters hold histories like it.
apiVersion: trimtab.dev/v1alpha1
kind: DemandHistory
metadata:
  name: web
spec:
  format: 1
  autoscalerUid: 0b6f5c1e-7d1a-4a53-9a55-2f0d8c3e6b41
  series:
  - key: c216de8d3601
    metric: external metric queue
    start: '2027-02-01T00:00:00Z'
    minutes: eAFjPM2g9ZiBmcFsDwAO4wLP

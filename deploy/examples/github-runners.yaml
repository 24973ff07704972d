# One Job for each job of GitHub Actions that a runner with the label gpu can take, and at most 20 at once.
apiVersion: trimtab.dev/v1alpha1
kind: MetricSource
metadata: {name: github}
spec:
  type: GitHubRunner
  githubRunner:
    owner: shop
    token: {name: login, key: token}
---
apiVersion: trimtab.dev/v1alpha1
kind: JobScaler
metadata: {name: runner}
spec:
  maxReplicas: 20
  metrics:
  - type: GitHubRunner
    githubRunner:
      sourceRef: {name: github}
      labels: [gpu]
      target: {type: AverageValue, averageValue: "1"}
  jobTemplate:
    spec:
      template:
        spec:
          restartPolicy: Never
          containers:
          - {name: runner, image: registry.example.com/ephemeral-runner:1.0}

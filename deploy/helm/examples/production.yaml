# A large cluster with the Prometheus Operator, Grafana and enforced NetworkPolicies.
image:
  repository: registry.example.com/platform/trimtab
imagePullSecrets: [{name: registry}]
shards: [batch]
flags: {log-format: json}
priorityClassName: system-cluster-critical
tolerations: [{key: CriticalAddonsOnly, operator: Exists}]

prometheusSource:
  url: http://prometheus-operated.monitoring:9090
  allowedNamespaces: [shop, checkout]
  namespaceLabel: namespace
rbac:
  watchedKinds: [{apiGroup: argoproj.io, resources: [rollouts]}]

serviceMonitor: {enabled: true, labels: {release: monitoring}}
prometheusRule: {enabled: true, labels: {release: monitoring}, alertLabels: {team: platform}}
dashboard: {enabled: true}

networkPolicy:
  enabled: true
  ingressFrom:
  - namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: monitoring}}
  apiServer: {cidrs: [192.0.2.0/28]}
  egress:
  - to: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: monitoring}}}]
    ports: [{protocol: TCP, port: 9090}]

image:
  # No image is published yet: build one, push it, and name it here.
  repository: trimtab
  # Default: the chart's appVersion.
  tag: ""
  # sha256:... It wins over the tag.
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

crds:
  # The CRDs are upgraded with the release and stay after it is uninstalled. Only one release of a cluster can own them.
  enabled: true

# Work in these namespaces alone, with Roles and no ClusterRoleBinding. Empty means the whole cluster.
namespaces: []

# Each name gets a Deployment and a Lease for the Autoscalers labelled `shardLabel: NAME`.
# The shard named "default" always runs, and takes all the others.
shards: []
# The label that puts an Autoscaler into a shard.
shardLabel: trimtab.dev/shard

# Pods per shard. One leads, and the others stand by with warm caches.
replicas: 2

# Flags of `trimtab run`, without their dashes, such as `sync-period: 10` or `log-format: json`.
flags: {}

# A MetricSource in the release's namespace. It is created when `url` is set.
prometheusSource:
  name: prometheus
  url: ""
  # Required with `url`: whose Autoscalers may query it, besides those of the release's namespace. ["*"] means all.
  allowedNamespaces: null
  # Confines each query to the series in which this label, such as `namespace`, names the Autoscaler's namespace.
  # Empty means that a query can read any series.
  namespaceLabel: ""
  # Further fields of the MetricSource's `prometheus` block: TLS, headers and login.
  options: {}

jobs:
  # The namespaces in which JobScalers may create Jobs, or ["*"] for all. The controller can run any pod there, under
  # any of their service accounts. Needs Kubernetes 1.30.
  namespaces: []

keda:
  # Serve KEDA's ScaledObjects and ScaledJobs in these namespaces, or in all with ["*"]. The controller may then get any
  # Secret there. ScaledJobs also need jobs.namespaces. See docs/guides/keda.md.
  namespaces: []
  # What their triggers may call: HOST, HOST:PORT, *.DOMAIN, or a network such as 10.96.0.0/12. Empty means anything
  # but link-local and cloud metadata addresses.
  addresses: []
  # The namespaces whose triggers may log in with the controller's cloud identity, or ["*"].
  identityNamespaces: []
  # Where KEDA's operator runs or ran, and the Secrets of ClusterTriggerAuthentications are. Default: keda, or with
  # `crds` the release's namespace.
  operatorNamespace: ""
  # Install compatible CRDs, in a cluster that never had KEDA.
  crds: false
  # Add KEDA's kinds to the built-in view, edit and admin roles, as its chart's rbac.aggregateToDefaultRoles did. `crds`
  # does this too. It needs rbac.aggregate.
  aggregate: false

rbac:
  # False leaves the controller's roles and bindings to you.
  create: true
  # Add Autoscalers to the built-in view, edit and admin roles. Needs the right to create ClusterRoles.
  aggregate: true
  # Further kinds to watch, such as {apiGroup: argoproj.io, resources: [rollouts]}. Any kind with /scale can be scaled
  # without this, at the cost of one request per cycle.
  watchedKinds: []
  # Namespaces, besides the release's, whose MetricSources may use Secrets and ConfigMaps.
  secretNamespaces: []
  # Groups that may get the controller's Leases, so that `trimtab status` can tell them that it has no leader.
  leaseReaders: [system:authenticated]
  # Let the controller set pods' deletion cost, so that idle workers are removed before busy ones. An admission policy
  # confines the right to that annotation, so a cluster before 1.30 does not get it. Without it, a scale-down waits for
  # the busy pods.
  podDeletionCost: true
  # Let the controller evict busy workers with a long grace period, so that they finish their jobs and leave. It needs
  # podDeletionCost, and has an admission policy too. Without it, a scale-down waits for pods to fall idle.
  podEviction: true

serviceAccount:
  create: true
  # Default: the release's full name.
  name: ""
  annotations: {}

# For /metrics, /healthz and /readyz.
port: 8080

# Each controller pod's resources.
resources:
  requests: {cpu: 100m, memory: 192Mi}
  # No CPU limit: a throttled controller is late when the whole fleet has to scale.
  limits: {memory: 1Gi}

# The probes' timing. A slow node may need more time to start: it has periodSeconds x failureThreshold.
startupProbe: {periodSeconds: 2, timeoutSeconds: 5, failureThreshold: 60}
livenessProbe: {periodSeconds: 10, timeoutSeconds: 5, failureThreshold: 3}
readinessProbe: {periodSeconds: 5, timeoutSeconds: 5}

podSecurityContext:
  runAsNonRoot: true
  seccompProfile: {type: RuntimeDefault}
securityContext:
  # The kubelet takes the user from the image, but not the group. No user is named here, since OpenShift assigns one.
  runAsGroup: 65532
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}

# A disruption budget for the pods of each shard.
podDisruptionBudget:
  enabled: true

# Set one, so that a full cluster does not evict its autoscaler.
priorityClassName: ""
nodeSelector: {kubernetes.io/os: linux}
tolerations: []
affinity: {}
# Each constraint is given the labelSelector of its shard's pods, unless it has one.
topologySpreadConstraints:
- {topologyKey: kubernetes.io/hostname, maxSkew: 1, whenUnsatisfiable: ScheduleAnyway}
- {topologyKey: topology.kubernetes.io/zone, maxSkew: 1, whenUnsatisfiable: ScheduleAnyway}

# The name of the release's objects, in place of the one made from the release's name.
fullnameOverride: ""
# Added to the release's objects.
commonLabels: {}
podLabels: {}
podAnnotations: {}
# These three are added to the controller's pod, as for a proxy or a cloud login.
extraEnv: []
extraVolumes: []
extraVolumeMounts: []

# Have Prometheus scrape the controller. This needs the Prometheus Operator's CRDs.
serviceMonitor:
  enabled: false
  labels: {}
  interval: 30s
  relabelings: []
  metricRelabelings: []

# The alerts. This needs the Prometheus Operator's CRDs.
prometheusRule:
  enabled: false
  labels: {}
  # Added to every alert.
  alertLabels: {}
  # Names of alerts to leave out.
  disabled: []
  # Record the common keda_* series from Trimtab's, with these labels, for dashboards and alerts that read them.
  kedaSeries:
    enabled: false
    labels: {job: keda-operator}
  # The same for kube-state-metrics' kube_horizontalpodautoscaler_* series.
  hpaSeries:
    enabled: false
    labels: {job: kube-state-metrics}

# A ConfigMap for Grafana's dashboard sidecar.
dashboard:
  enabled: false
  labels: {grafana_dashboard: "1"}
  annotations: {}

# Limit the pods' traffic to what is listed here.
networkPolicy:
  enabled: false
  # Peers that may reach the port. Empty means any pod of the cluster.
  ingressFrom: []
  # The API server as its endpoints show it: `kubectl get endpointslice kubernetes -n default`.
  apiServer:
    # Empty means any address.
    cidrs: []
    ports: [443, 6443]
  # Egress rules for your metric sources, their logins, and any pods that are scraped. All else but DNS and the API
  # server is blocked.
  egress: []

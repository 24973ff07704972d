# The chart fills in <job>, and repeats a rule that holds <shard> for each shard.
# Only a leader exports an Autoscaler's series, so each rule aggregates over pods: a failover resets no timer.
# `namespace` is kept for routing, but OpenShift overwrites it, so the text names `autoscaler_namespace`.
- alert: TrimtabNoLeader
  expr: absent(trimtab_leader{job="<job>", shard="<shard>"} == 1)
  for: 2m
  labels: {severity: critical, job: "<job>", shard: "<shard>"}
  annotations:
    summary: Nothing is being autoscaled.
    description: No pod of {{ $labels.job }} leads shard {{ $labels.shard }}, or none can be scraped.

- alert: TrimtabLoopLate
  expr: max by (job, shard) (trimtab_loop_lag_seconds{job="<job>"}) > 5
  for: 5m
  labels: {severity: warning}
  annotations:
    summary: Decisions are late.
    description: Shard {{ $labels.shard }} is {{ $value | humanizeDuration }} behind. Give it more CPU, or add a shard.

- alert: TrimtabAutoscalersUndecided
  expr: max by (job, shard) (trimtab_autoscalers_undecided{job="<job>"}) > 0
  for: 10m
  labels: {severity: warning}
  annotations:
    summary: Some Autoscalers have had no decision.
    description: Shard {{ $labels.shard }} has not decided on {{ $value }} of them. Read its leader's log.

- alert: TrimtabAutoscalerOverdue
  expr: max by (job, namespace, autoscaler_namespace, autoscaler) (trimtab_autoscaler_overdue_seconds{job="<job>"}) > 60
  for: 2m
  labels: {severity: warning}
  annotations:
    summary: An Autoscaler is not being decided on.
    description: >-
      The next decision of {{ $labels.autoscaler_namespace }}/{{ $labels.autoscaler }} is
      {{ $value | humanizeDuration }} late. Look for an overloaded MetricSource, or a watch that fails.

- alert: TrimtabApiRequestsFailing
  expr: |
    sum by (job, shard) (rate(trimtab_api_requests_total{job="<job>", code=~"0|401|403|429|5.."}[5m]))
      / sum by (job, shard) (rate(trimtab_api_requests_total{job="<job>"}[5m])) > 0.2
  for: 10m
  labels: {severity: warning}
  annotations:
    summary: Requests to the API server fail.
    description: Shard {{ $labels.shard }} sees {{ $value | humanizePercentage }} of its requests fail.

- alert: TrimtabMetricFailing
  expr: max by (job, namespace, autoscaler_namespace, autoscaler, type, metric) (trimtab_autoscaler_metric_failing{job="<job>"}) == 1
  for: 10m
  labels: {severity: warning}
  annotations:
    summary: A metric cannot be read, so its workload cannot scale down.
    description: >-
      Run kubectl describe autoscaler -n {{ $labels.autoscaler_namespace }} {{ $labels.autoscaler }} for the cause.

- alert: TrimtabReplicasBlocked
  expr: max by (job, namespace, autoscaler_namespace, autoscaler, reason) (trimtab_autoscaler_blocked_replicas{job="<job>"}) > 0
  for: 5m
  labels: {severity: warning}
  annotations:
    summary: A workload does not get the replicas that it asks for.
    description: >-
      {{ $labels.autoscaler_namespace }}/{{ $labels.autoscaler }}
      {{- range query (printf "sort_desc(max by (state) (trimtab_autoscaler_pods{job='%s', autoscaler_namespace='%s', autoscaler='%s'}))" $labels.job $labels.autoscaler_namespace $labels.autoscaler) }},
      {{ .Value }} {{ .Labels.state }}{{ end }}: {{ $labels.reason }}.
      Run trimtab explain -n {{ $labels.autoscaler_namespace }} {{ $labels.autoscaler }} for the cause.

- alert: TrimtabAutoscalerNotReady
  expr: |
    max by (job, namespace, autoscaler_namespace, autoscaler) (trimtab_autoscaler_ready{job="<job>"}) == 0
      unless max by (job, namespace, autoscaler_namespace, autoscaler) (trimtab_autoscaler_metric_failing{job="<job>"}) == 1
      unless max by (job, namespace, autoscaler_namespace, autoscaler) (trimtab_autoscaler_blocked_replicas{job="<job>"})
  for: 10m
  labels: {severity: warning}
  annotations:
    summary: An Autoscaler needs a person.
    description: >-
      Run kubectl describe autoscaler -n {{ $labels.autoscaler_namespace }} {{ $labels.autoscaler }} for the cause.

- alert: TrimtabJobScalerNotReady
  expr: max by (job, namespace, job_scaler_namespace, job_scaler) (trimtab_job_scaler_ready{job="<job>"}) == 0
  for: 10m
  labels: {severity: warning}
  annotations:
    summary: A JobScaler needs a person.
    description: Run trimtab explain -n {{ $labels.job_scaler_namespace }} jobscaler/{{ $labels.job_scaler }} for the cause.

- alert: TrimtabKedaObjectNotServed
  expr: max by (job, namespace, object_namespace, kind, name) (trimtab_keda_not_served{job="<job>"}) == 1
  for: 10m
  labels: {severity: warning}
  annotations:
    summary: A ScaledObject or ScaledJob cannot be used as it is.
    description: Run trimtab status -n {{ $labels.object_namespace }} for what is wrong with {{ $labels.kind }} {{ $labels.name }}.

- alert: TrimtabAtMaxReplicas
  expr: |
    max by (job, namespace, autoscaler_namespace, autoscaler) (trimtab_autoscaler_max_replicas{job="<job>"})
      > max by (job, namespace, autoscaler_namespace, autoscaler) (trimtab_autoscaler_min_replicas{job="<job>"})
      and on (job, namespace, autoscaler_namespace, autoscaler) trimtab_autoscaler_limited{job="<job>", reason="TooManyReplicas"}
  for: 15m
  labels: {severity: warning}
  annotations:
    summary: A workload needs more replicas than it may have.
    description: Autoscaler {{ $labels.autoscaler_namespace }}/{{ $labels.autoscaler }} is held at its cap of {{ $value }}.

# Counts turns, not changes: one spike is many changes, but a single turn.
- alert: TrimtabFlapping
  expr: |
    changes((sgn(
      max by (job, namespace, autoscaler_namespace, autoscaler) (trimtab_autoscaler_current_replicas{job="<job>"})
        - max by (job, namespace, autoscaler_namespace, autoscaler) (trimtab_autoscaler_current_replicas{job="<job>"} offset 1m)
    ) != 0)[30m:1m]) >= 6
  labels: {severity: info}
  annotations:
    summary: A workload keeps scaling up and down.
    description: >-
      Autoscaler {{ $labels.autoscaler_namespace }}/{{ $labels.autoscaler }} turned {{ $value }} times in 30 minutes.
      Lengthen its scale-down window, or raise its tolerance.

{{/*
The series that dashboards and alerts know from KEDA and from kube-state-metrics, made from ours. Each rule takes the
maximum over pods, so that a failover makes no second series, and sets `namespace`, which some scrapers overwrite.
*/}}
{{- define "trimtab.series.keda" -}}
{{- $job := printf "job=%q" (include "trimtab.job" .) }}
{{- $place := "label_replace(label_replace(%s, 'namespace', '$1', 'object_namespace', '(.*)'), 'exported_namespace', '$1', 'object_namespace', '(.*)')" }}
{{- $trigger := "namespace, exported_namespace, scaledObject, type, scaler, metric, triggerIndex" }}
{{- $renamed := "%s" }}
{{- range list (list "scaler" "type") (list "triggerIndex" "index") (list "scaledObject" "name") }}
{{- $renamed = printf "label_replace(%s, '%s', '$1', '%s', '(.*)')" $renamed (first .) (last .) }}
{{- end }}
{{- $renamed = printf "label_replace(label_replace(%s, 'type', 'scaledobject', 'kind', 'ScaledObject'), 'type', 'scaledjob', 'kind', 'ScaledJob')" (printf $place $renamed) }}
{{- $ofTriggers := printf "max by (%s) (%s)" $trigger $renamed }}
{{- $ofObjects := printf "max by (namespace, exported_namespace, scaledObject) (%s)" $renamed }}
{{- $ofJobs := printf "max by (namespace, exported_namespace, scaledJob) (label_replace(%s, 'scaledJob', '$1', 'name', '(.*)'))" $place }}
- record: keda_scaler_metrics_value
  expr: {{ printf $ofTriggers (printf "trimtab_keda_trigger_value{%s}" $job) | quote }}
- record: keda_scaler_active
  expr: {{ printf $ofTriggers (printf "trimtab_keda_trigger_active{%s}" $job) | quote }}
- record: keda_scaled_object_paused
  expr: {{ printf $ofObjects (printf "trimtab_keda_paused{%s, kind='ScaledObject'}" $job) | quote }}
{{- $failing := printf "trimtab_keda_trigger_failing{%s, kind=~'%%[1]s'}" $job }}
{{- $orUnserved := printf "%s or trimtab_keda_not_served{%s, kind='%%[1]s'} and on (object_namespace, kind, name) trimtab_keda_in_charge{%s} == 1" $failing $job $job }}
{{- range list
  (list "keda_scaler_detail_errors_total" (printf $ofTriggers (printf $failing ".+")) $trigger)
  (list "keda_scaled_object_errors_total" (printf $ofObjects (printf $orUnserved "ScaledObject")) "namespace, exported_namespace, scaledObject")
  (list "keda_scaled_job_errors_total" (printf $ofJobs (printf $orUnserved "ScaledJob")) "namespace, exported_namespace, scaledJob")
}}
# It adds 1 to itself at each evaluation that finds a failure.
- record: {{ first . }}
  expr: {{ printf "%[2]s + (max by (%[3]s) (%[1]s{recorded_by=%[4]q}) or 0 * %[2]s)" (first .) (index . 1) (last .) (include "trimtab.job" $) | quote }}
{{- end }}
- record: keda_resource_registered_total
  expr: {{ printf "count by (namespace, exported_namespace, type) (label_replace(max by (namespace, exported_namespace, scaledObject, type) (%s), 'type', '${1}_${2}', 'type', '(scaled)(.*)'))" (printf $renamed (printf "trimtab_keda_in_charge{%s} == 1" $job)) | quote }}
{{- end -}}

{{- define "trimtab.series.hpa" -}}
{{- $job := printf "job=%q" (include "trimtab.job" .) }}
{{- $scaler := "autoscaler_namespace, autoscaler" }}
{{- $made := printf "label_replace(label_replace(trimtab_keda_in_charge{%s, kind='ScaledObject'}, 'autoscaler_namespace', '$1', 'object_namespace', '(.*)'), 'autoscaler', '$1', 'name', '(.*)')" $job }}
# The name of the HPA that each Autoscaler stands for: KEDA's, or else its own. None while that HPA exists.
- record: trimtab:autoscaler:hpa
  expr: >-
    label_replace(label_replace(
      max by ({{ $scaler }}, hpa) ({{ $made }})
      or on ({{ $scaler }})
      label_replace(group by ({{ $scaler }}) (trimtab_autoscaler_ready{ {{- $job -}} }), 'hpa', '$1', 'autoscaler', '(.*)'),
    'namespace', '$1', 'autoscaler_namespace', '(.*)'), 'horizontalpodautoscaler', '$1', 'hpa', '(.*)') == 1
    unless on (namespace, horizontalpodautoscaler) kube_horizontalpodautoscaler_metadata_generation
{{- $named := printf "max by (namespace, horizontalpodautoscaler%%[2]s) (max by (%[1]s%%[2]s) (%%[1]s) * on (%[1]s) group_left (namespace, horizontalpodautoscaler) trimtab:autoscaler:hpa{recorded_by=%[2]q})" $scaler (include "trimtab.job" .) }}
{{- range $theirs, $ours := dict "spec_min" "min" "spec_max" "max" "status_current" "current" "status_desired" "desired" }}
- record: kube_horizontalpodautoscaler_{{ $theirs }}_replicas
  expr: {{ printf $named (printf "trimtab_autoscaler_%s_replicas{%s}" $ours $job) "" | quote }}
{{- end }}
{{- range $theirs, $ours := dict "spec" "target" "status" "value" }}
- record: kube_horizontalpodautoscaler_{{ $theirs }}_target_metric
  expr: {{ printf $named (printf "label_replace(trimtab_autoscaler_metric_%s{%s}, 'metric_name', '$1', 'metric', '(.*)')" $ours $job) ", metric_name" | quote }}
{{- end }}
{{- $never := printf "0 * trimtab_autoscaler_ready{%s}" $job }}
{{- $limited := printf $named (printf "trimtab_autoscaler_limited{%s, reason!~'.*Stabilized'} or %s" $job $never) "" }}
{{- $active := printf "1 - %s" (printf $named (printf "trimtab_autoscaler_metric_failing{%s} or %s" $job $never) "") }}
{{- range $condition, $holds := dict "ScalingLimited" $limited "ScalingActive" $active }}
{{- range $status, $expr := dict "true" $holds "false" (printf "1 - (%s)" $holds) }}
- record: kube_horizontalpodautoscaler_status_condition
  expr: {{ quote $expr }}
  labels: {condition: {{ $condition }}, status: {{ quote $status }}}
{{- end }}
{{- end }}
{{- end -}}

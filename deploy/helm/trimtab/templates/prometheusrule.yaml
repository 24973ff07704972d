{{- if .Values.prometheusRule.enabled }}
{{- $rules := .Files.Get "files/alerts.yaml" | replace "<job>" (include "trimtab.job" .) | fromYamlArray }}
{{- $names := list }}
{{- range $rules }}{{ $names = append $names .alert }}{{ end }}
{{- range .Values.prometheusRule.disabled }}
{{- if not (has . $names) }}{{ fail (printf "prometheusRule.disabled: %s is not one of %s" . (join ", " $names)) }}{{ end }}
{{- end }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {{- include "trimtab.metadata" (list . .Values.prometheusRule.labels) | nindent 2 }}
spec:
  groups:
  - name: {{ include "trimtab.job" . | quote }}
    rules:
    {{- range $rule := $rules }}
    {{- if not (has $rule.alert $.Values.prometheusRule.disabled) }}
    {{- $_ := mergeOverwrite $rule.labels $.Values.prometheusRule.alertLabels }}
    {{- range ternary (prepend $.Values.shards "default") (list "") (contains "<shard>" $rule.expr) }}
    - {{ toRawJson $rule | replace "<shard>" . | fromJson | toYaml | indent 6 | trim }}
    {{- end }}
    {{- end }}
    {{- end }}
  {{- range $series := list "keda" "hpa" }}
  {{- $settings := get $.Values.prometheusRule (print $series "Series") | default dict }}
  {{- if $settings.enabled }}
  - name: {{ printf "%s/%s" (include "trimtab.job" $) $series | quote }}
    rules:
    {{- range include (print "trimtab.series." $series) $ | fromYamlArray }}
    {{- $labels := merge (dict "recorded_by" (include "trimtab.job" $)) (.labels | default dict) ($settings.labels | default dict) }}
    - {{ set . "labels" $labels | toYaml | indent 6 | trim }}
    {{- end }}
  {{- end }}
  {{- end }}
{{- end }}

{{- /* What the schema cannot refuse with a useful message. */ -}}
{{- $setBy := dict
  "namespace" "the value namespaces sets it, and grants the rights to match"
  "job-namespaces" "the value jobs.namespaces sets it, and grants the rights to match"
  "keda-namespaces" "the value keda.namespaces sets it, and grants the rights to match"
  "keda-operator-namespace" "the value keda.operatorNamespace sets it, and grants the rights to match"
  "shard-selector" "the value shards sets it, so that each Autoscaler is in exactly one shard"
  "lease-name" "each shard's Lease is named after its Deployment"
  "http-address" "the value port sets it"
  "leader-election" "two pods overlap in every rollout, and only the Lease keeps both from writing"
-}}
{{- range $flag, $why := $setBy }}
{{- if or (hasKey $.Values.flags $flag) (hasKey $.Values.flags (printf "no-%s" $flag)) }}
{{- fail (printf "flags cannot hold %s: %s" $flag $why) }}
{{- end }}
{{- range $.Values.extraEnv }}
{{- if eq .name (printf "TRIMTAB_%s" (upper $flag | replace "-" "_")) }}
{{- fail (printf "extraEnv cannot hold %s: %s" .name $why) }}
{{- end }}
{{- end }}
{{- end }}
{{- if has "default" .Values.shards }}
{{- fail "shards cannot hold \"default\": that shard always runs, for the Autoscalers that are in no other" }}
{{- end }}
{{- if and .Values.networkPolicy.enabled .Values.prometheusSource.url (not .Values.networkPolicy.egress) }}
{{- fail "the NetworkPolicy would block prometheusSource.url: add a rule for it to networkPolicy.egress" }}
{{- end }}
{{- if and .Values.prometheusSource.url (kindIs "invalid" .Values.prometheusSource.allowedNamespaces) }}
{{- fail "prometheusSource.allowedNamespaces is required with prometheusSource.url, because those namespaces can query that Prometheus: list them, such as [shop, checkout], or give [\"*\"] for all. prometheusSource.namespaceLabel confines each to its own series" }}
{{- end }}
{{- /* --reuse-values also reuses the defaults of an older chart, which had ["*"] here and no namespaceLabel. */ -}}
{{- with .Values.prometheusSource }}
{{- if and .url (has "*" .allowedNamespaces) (not (hasKey . "namespaceLabel")) }}
{{- fail "--reuse-values would keep prometheusSource open to every namespace, which is no longer the default: set prometheusSource.allowedNamespaces to a list, such as [shop, checkout]. To keep it open, set prometheusSource.namespaceLabel, to a label or to \"\"" }}
{{- end }}
{{- end }}

{{/* Wherever there are Autoscalers. */}}
{{- define "trimtab.rules.scaling" -}}
- apiGroups: [trimtab.dev]
  resources: [autoscalers, jobscalers]
  verbs: [get, list, watch]
- apiGroups: [trimtab.dev]
  resources: [autoscalers/status, jobscalers/status]
  verbs: [update]
- apiGroups: [trimtab.dev]
  resources: [demandhistories]
  verbs: [get, list, create, update, delete]
{{ include "trimtab.rules.sources" . }}
{{ include "trimtab.rules.overrides" . }}
- apiGroups: ["*"]
  resources: ["*/scale"]
  verbs: [get, patch]
- apiGroups: [apps]
  resources: [deployments, statefulsets, replicasets]
  verbs: [get, list, watch]
- apiGroups: [""]
  resources: [replicationcontrollers]
  verbs: [get, list, watch]
{{- range .Values.rbac.watchedKinds }}
- apiGroups: [{{ .apiGroup | quote }}]
  resources: {{ toJson .resources }}
  verbs: [get, list, watch]
{{- end }}
- apiGroups: [""]
  resources: [pods, resourcequotas]
  verbs: [list, watch]
- apiGroups: [autoscaling]
  resources: [horizontalpodautoscalers]
  verbs: [list, watch]
- apiGroups: [metrics.k8s.io]
  resources: [pods]
  verbs: [list]
- apiGroups: [custom.metrics.k8s.io]
  resources: ["*"]
  verbs: [get]
- apiGroups: [external.metrics.k8s.io]
  resources: ["*"]
  verbs: [list]
- apiGroups: [""]
  resources: [events]
  verbs: [create]
{{- if not .Values.namespaces }}
- apiGroups: [trimtab.dev]
  resources: [autoscalerpolicies]
  verbs: [list, watch]
- apiGroups: [""]
  resources: [namespaces]
  verbs: [list, watch]
{{- end }}
{{- end -}}

{{- define "trimtab.rules.sources" -}}
- apiGroups: [trimtab.dev]
  resources: [metricsources]
  verbs: [list, watch]
- apiGroups: [trimtab.dev]
  resources: [metricsources/status]
  verbs: [update]
{{- end -}}

{{- define "trimtab.rules.overrides" -}}
- apiGroups: [trimtab.dev]
  resources: [scalingoverrides]
  verbs: [list, watch, delete]
{{- end -}}

{{- define "trimtab.rules.secrets" -}}
- apiGroups: [""]
  resources: [secrets, configmaps]
  verbs: [get]
{{- end -}}

{{/* In the release's namespace. */}}
{{- define "trimtab.rules.home" -}}
{{- $leases := list -}}
{{- range include "trimtab.shards" . | fromYaml }}{{ $leases = append $leases .name }}{{ end -}}
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [create]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: {{ toJson $leases }}
  verbs: [get, update]
{{ include "trimtab.rules.secrets" . }}
{{- if .Values.namespaces }}
{{ include "trimtab.rules.sources" . }}
{{ include "trimtab.rules.overrides" . }}
{{- end }}
{{- end -}}

{{/* A role and its binding to the controller. Takes (list ROOT RULES NAMESPACE); no namespace means the cluster. */}}
{{- define "trimtab.grant" -}}
{{- $root := index . 0 }}{{ $rules := index . 1 }}{{ $namespace := index . 2 }}
{{- $kind := ternary "ClusterRole" "Role" (empty $namespace) }}
{{- $name := printf "%s:%s" (include "trimtab.globalName" $root) $rules }}
{{- range list $kind (printf "%sBinding" $kind) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ . }}
metadata:
  name: {{ $name }}
  {{- with $namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels: {{- include "trimtab.labels" (list $root) | nindent 4 }}
{{- if eq . $kind }}
rules:
{{ include (printf "trimtab.rules.%s" $rules) $root }}
{{- else }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: {{ $name }}
subjects:
- kind: ServiceAccount
  name: {{ include "trimtab.serviceAccountName" $root | quote }}
  namespace: {{ $root.Release.Namespace | quote }}
{{- end }}
{{- end }}
{{- end -}}

{{- if .Values.rbac.aggregate }}
{{- $to := "rbac.authorization.k8s.io/aggregate-to-" }}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "trimtab.globalName" . }}:view
  labels: {{- include "trimtab.labels" (list . (dict (print $to "view") "true" (print $to "edit") "true" (print $to "admin") "true")) | nindent 4 }}
rules:
- apiGroups: [trimtab.dev]
  resources: [autoscalers, jobscalers, metricsources, demandhistories, scalingoverrides]
  verbs: [get, list, watch]
{{- if or (.Values.keda).crds (.Values.keda).aggregate }}
- apiGroups: [keda.sh]
  resources: [scaledobjects, scaledjobs, triggerauthentications]
  verbs: [get, list, watch]
{{- end }}
---
# No MetricSources: writing one chooses an address that the controller will call.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "trimtab.globalName" . }}:edit
  labels: {{- include "trimtab.labels" (list . (dict (print $to "edit") "true" (print $to "admin") "true")) | nindent 4 }}
rules:
- apiGroups: [trimtab.dev]
  resources: [autoscalers, jobscalers, scalingoverrides]
  verbs: [create, update, patch, delete, deletecollection]
{{- if or (.Values.keda).crds (.Values.keda).aggregate }}
- apiGroups: [keda.sh]
  resources: [scaledobjects, scaledjobs, triggerauthentications]
  verbs: [create, update, patch, delete, deletecollection]
{{- end }}
{{- end }}

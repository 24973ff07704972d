{{- if and .Values.rbac.create .Values.rbac.leaseReaders }}
{{- $name := printf "%s:lease-readers" (include "trimtab.globalName" .) }}
{{- $leases := list }}
{{- range include "trimtab.shards" . | fromYaml }}{{ $leases = append $leases .name }}{{ end }}
# Lets `trimtab status` tell a user with rights in one namespace that the controller has no leader.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "trimtab.labels" (list .) | nindent 4 }}
rules:
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: {{ toJson $leases }}
  verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "trimtab.labels" (list .) | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: {{ $name }}
subjects:
{{- range .Values.rbac.leaseReaders }}
- apiGroup: rbac.authorization.k8s.io
  kind: Group
  name: {{ quote . }}
{{- end }}
{{- end }}

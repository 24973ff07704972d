{{- define "trimtab.keda.operatorNamespace" -}}
{{- .Values.keda.operatorNamespace | default (ternary .Release.Namespace "keda" (eq true .Values.keda.crds)) -}}
{{- end -}}

{{- define "trimtab.keda.flags" -}}
{{- range $flag, $list := dict "namespaces" .Values.keda.namespaces "identity-namespaces" .Values.keda.identityNamespaces "addresses" .Values.keda.addresses }}
{{- with $list }}
- {{ printf "--keda-%s=%s" $flag (ternary "*" (join "," .) (has "*" .)) | quote }}
{{- end }}
{{- end }}
- {{ printf "--keda-operator-namespace=%s" (include "trimtab.keda.operatorNamespace" .) | quote }}
{{- end -}}

{{/* Wherever a trigger's MetricSource can be put. */}}
{{- define "trimtab.rules.keda-sources" -}}
{{ include "trimtab.rules.sources" . }}
{{ include "trimtab.rules.secrets" . }}
- apiGroups: [trimtab.dev]
  resources: [metricsources]
  verbs: [create, delete]
{{- if .Capabilities.APIVersions.Has "admissionregistration.k8s.io/v1/ValidatingAdmissionPolicy" }}
- apiGroups: [""]
  resources: [secrets]
  verbs: [create, update, delete]
{{- end }}
{{- end -}}

{{/* Wherever KEDA's objects are served. */}}
{{- define "trimtab.rules.keda" -}}
- apiGroups: [keda.sh]
  resources: [scaledobjects, scaledjobs]
  verbs: [get, list, watch]
- apiGroups: [keda.sh]
  resources: [scaledobjects/status, scaledjobs/status]
  verbs: [patch]
- apiGroups: [keda.sh]
  resources: [triggerauthentications]
  verbs: [list, watch]
- apiGroups: [trimtab.dev]
  resources: [autoscalers, jobscalers]
  verbs: [create, update, delete]
- apiGroups: [""]
  resources: [serviceaccounts]
  verbs: [get]
- apiGroups: [autoscaling]
  resources: [horizontalpodautoscalers]
  verbs: [delete]
{{- end -}}

{{- define "trimtab.rules.keda-operator" -}}
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [operator.keda.sh]
  verbs: [get]
{{- if not .Values.namespaces }}
- apiGroups: [keda.sh]
  resources: [clustertriggerauthentications]
  verbs: [list, watch]
{{- else }}
- apiGroups: [apps]
  resources: [deployments]
  verbs: [list]
- apiGroups: [""]
  resources: [pods]
  verbs: [list]
{{- end }}
{{- end -}}

{{- if (.Values.keda).namespaces }}
{{- $namespaces := .Values.keda.namespaces }}
{{- $operator := include "trimtab.keda.operatorNamespace" . }}
{{- if has "*" $namespaces }}
{{- $namespaces = default (list "") .Values.namespaces }}
{{- else if .Values.namespaces }}
{{- range $namespaces }}
{{- if not (has . $.Values.namespaces) }}
{{- fail (printf "keda.namespaces holds %s, which the value namespaces does not" .) }}
{{- end }}
{{- end }}
{{- end }}

{{- if .Values.rbac.create }}
{{- range $namespaces }}
{{- include "trimtab.grant" (list $ "keda" .) }}
{{- end }}
{{- range ternary $namespaces (uniq (concat $namespaces (list .Release.Namespace $operator))) (has "" $namespaces) }}
{{- include "trimtab.grant" (list $ "keda-sources" .) }}
{{- end }}
{{- include "trimtab.grant" (list . "keda-operator" (ternary "" $operator (empty .Values.namespaces))) }}

{{/* A login that a trigger spells out moves into a Secret. RBAC cannot confine that right, so a policy does. */}}
{{- if .Capabilities.APIVersions.Has "admissionregistration.k8s.io/v1/ValidatingAdmissionPolicy" }}
{{- $name := printf "secrets.%s.%s.trimtab.dev" (include "trimtab.fullname" .) .Release.Namespace }}
{{- $account := printf "system:serviceaccount:%s:%s" .Release.Namespace (include "trimtab.serviceAccountName" .) }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ $name | quote }}
  labels: {{- include "trimtab.labels" (list .) | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
    - apiGroups: [""]
      apiVersions: ["*"]
      operations: [CREATE, UPDATE, DELETE]
      resources: [secrets]
  matchConditions:
  - name: is-trimtab
    expression: {{ printf "request.userInfo.username == %q" $account | quote }}
  validations:
  - message: Trimtab may write only the plain Secrets that it makes for KEDA's triggers
    expression: >-
      [object, oldObject].all(side, side == null || (
        side.type == 'Opaque' && side.metadata.name.matches('^keda-.+-login-[0-9a-f]{6}$') &&
        has(side.metadata.labels) && 'trimtab.dev/made-for-keda' in side.metadata.labels))
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ $name | quote }}
  labels: {{- include "trimtab.labels" (list .) | nindent 4 }}
spec:
  policyName: {{ $name | quote }}
  validationActions: [Deny]
{{- end }}
{{- end }}
{{- end }}

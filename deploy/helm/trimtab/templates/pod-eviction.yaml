{{- define "trimtab.rules.pod-eviction" -}}
- apiGroups: [""]
  resources: [pods/eviction]
  verbs: [create]
{{- end -}}

{{/*
As with the deletion cost, the right is granted only with the policy that narrows it. A policy sees the Eviction and
not the pod, so it goes by the name. Draining marks a pod first, so this right is of no use without that one.
*/}}
{{- $hasPolicies := .Capabilities.APIVersions.Has "admissionregistration.k8s.io/v1/ValidatingAdmissionPolicy" }}
{{- if and .Values.rbac.create .Values.rbac.podEviction .Values.rbac.podDeletionCost $hasPolicies }}
{{- $name := printf "evictions.%s.%s.trimtab.dev" (include "trimtab.fullname" .) .Release.Namespace }}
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
      operations: [CREATE]
      resources: [pods/eviction]
  matchConditions:
  - name: is-trimtab
    expression: {{ printf "request.userInfo.username == %q" $account | quote }}
  variables:
  - {name: options, expression: "has(dyn(object).deleteOptions) ? dyn(object).deleteOptions : {}"}
  validations:
  - message: Trimtab may evict a pod only with a grace period of 30 seconds or more, and no other option
    expression: >-
      has(variables.options.gracePeriodSeconds) && variables.options.gracePeriodSeconds >= 30 &&
      variables.options.all(key, key == 'gracePeriodSeconds')
  - message: Trimtab may evict only pods with a generated name, as a ReplicaSet's have
    expression: request.name.matches('[bcdfghjklmnpqrstvwxz2456789]{5}$')
  - message: Trimtab may not evict Kubernetes' own pods
    expression: "!request.namespace.startsWith('kube-')"
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ $name | quote }}
  labels: {{- include "trimtab.labels" (list .) | nindent 4 }}
spec:
  policyName: {{ $name | quote }}
  validationActions: [Deny]
{{- range default (list "") .Values.namespaces }}
{{- include "trimtab.grant" (list $ "pod-eviction" .) }}
{{- end }}
{{- end }}

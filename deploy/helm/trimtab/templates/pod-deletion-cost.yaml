{{- define "trimtab.rules.pod-deletion-cost" -}}
- apiGroups: [""]
  resources: [pods]
  verbs: [patch]
{{- end -}}

{{/*
RBAC cannot confine a right to one annotation, so the right is granted only with the policy that does. The test is for
the API and not for a version, since a manifest that was rendered with no cluster may be applied to any.
*/}}
{{- $hasPolicies := .Capabilities.APIVersions.Has "admissionregistration.k8s.io/v1/ValidatingAdmissionPolicy" }}
{{- if and .Values.rbac.create .Values.rbac.podDeletionCost $hasPolicies }}
{{- $name := printf "%s.%s.trimtab.dev" (include "trimtab.fullname" .) .Release.Namespace }}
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
      operations: [UPDATE]
      resources: [pods]
  matchConditions:
  - name: is-trimtab
    expression: {{ printf "request.userInfo.username == %q" $account | quote }}
  variables:
  - {name: new, expression: "dyn(object.metadata)"}
  - {name: old, expression: "dyn(oldObject.metadata)"}
  - {name: newAnnotations, expression: "has(variables.new.annotations) ? variables.new.annotations : {}"}
  - {name: oldAnnotations, expression: "has(variables.old.annotations) ? variables.old.annotations : {}"}
  validations:
  - message: Trimtab may not change a pod's spec
    expression: object.spec == oldObject.spec
  - message: Trimtab may change nothing in a pod's metadata but its deletion cost
    expression: >-
      [variables.new, variables.old].all(side, side.all(key,
        key in ['annotations', 'managedFields'] ||
        (key in variables.new && key in variables.old && variables.new[key] == variables.old[key])))
  - message: Trimtab may change no annotation of a pod but its deletion cost
    expression: >-
      [variables.newAnnotations, variables.oldAnnotations].all(side, side.all(key,
        key == 'controller.kubernetes.io/pod-deletion-cost' ||
        (key in variables.newAnnotations && key in variables.oldAnnotations &&
          variables.newAnnotations[key] == variables.oldAnnotations[key])))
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
{{- include "trimtab.grant" (list $ "pod-deletion-cost" .) }}
{{- end }}
{{- end }}

{{- define "trimtab.rules.jobs" -}}
- apiGroups: [batch]
  resources: [jobs]
  verbs: [list, watch, create, delete]
{{- end -}}

{{- $hasPolicies := .Capabilities.APIVersions.Has "admissionregistration.k8s.io/v1/ValidatingAdmissionPolicy" }}
{{- $namespaces := (.Values.jobs).namespaces | default list }}
{{- if has "*" $namespaces }}
{{- $namespaces = default (list "") .Values.namespaces }}
{{- else if .Values.namespaces }}
{{- range $namespaces }}
{{- if not (has . $.Values.namespaces) }}
{{- fail (printf "jobs.namespaces holds %s, which the value namespaces does not" .) }}
{{- end }}
{{- end }}
{{- end }}
{{- if .Values.rbac.create }}
{{- range $namespaces }}
{{- include "trimtab.grant" (list $ "jobs" .) }}
{{- end }}
{{- end }}

{{/*
The policy comes with the CRDs too, so that no JobScaler is made before Jobs are turned on and acted on after. With Jobs
on it is not optional: a cluster that has no such policies refuses the release.
*/}}
{{- if or $namespaces (and .Values.crds.enabled $hasPolicies) }}
{{- $name := printf "jobs.%s.%s.trimtab.dev" (include "trimtab.fullname" .) .Release.Namespace }}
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
    - apiGroups: [trimtab.dev]
      apiVersions: ["*"]
      operations: [CREATE, UPDATE]
      resources: [jobscalers]
    {{- $keda := (.Values.keda).namespaces | default list }}
    {{- if and $keda $namespaces }}
    - apiGroups: [keda.sh]
      apiVersions: ["*"]
      operations: [CREATE, UPDATE]
      resources: [scaledjobs]
    {{- end }}
  matchConditions:
  {{- if and $keda $namespaces }}
  - name: is-ours-to-act-on
    expression: >-
      request.resource.resource == 'jobscalers' || [{{ toJson $keda }}, {{ toJson $namespaces }}].all(
        listed, listed.exists(each, each in ['*', '', request.namespace]))
  {{- end }}
  - name: changes-the-spec
    expression: >-
      oldObject == null || object.spec != oldObject.spec ||
      object.metadata.?annotations[?'trimtab.dev/spec'] != oldObject.metadata.?annotations[?'trimtab.dev/spec']
  validations:
  - message: a JobScaler starts Jobs, so only someone who may create Jobs in its namespace may write one
    reason: Forbidden
    expression: authorizer.group('batch').resource('jobs').namespace(request.namespace).check('create').allowed()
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

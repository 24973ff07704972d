{{- /*
Helm refuses to install an object whose CRD is in the same release, so on a first install the MetricSource is a hook,
annotated so that the next upgrade adopts it. Helm 3 does not update a custom resource that it adopts, so that upgrade
first replaces it with a second hook. From then on it is an ordinary object of the release.

Under `helm template`, which Argo CD runs, it is never a hook: Argo CD applies CRDs first, and ignores changes to hooks.
Only `helm template` claims to have apps/v1beta1, which no cluster has served since Kubernetes 1.16.
*/ -}}
{{- with .Values.prometheusSource }}
{{- if .url }}
{{- $besideNewCrd := "post-install,post-upgrade,post-rollback" }}
{{- $hooks := list "" }}
{{- if $.Capabilities.APIVersions.Has "trimtab.dev/v1alpha1/MetricSource" }}
{{- $live := lookup "trimtab.dev/v1alpha1" "MetricSource" $.Release.Namespace .name }}
{{- if eq (dig "metadata" "annotations" "helm.sh/hook" "" $live) $besideNewCrd }}
{{- $hooks = list "pre-install,pre-upgrade" "" }}
{{- end }}
{{- else if and $.Values.crds.enabled (not ($.Capabilities.APIVersions.Has "apps/v1beta1")) }}
{{- $hooks = list $besideNewCrd }}
{{- end }}
{{- $source := . }}
{{- $block := set (deepCopy .options) "url" .url }}
{{- with .namespaceLabel }}{{ $_ := set $block "namespaceLabel" . }}{{ end }}
{{- range $hooks }}
---
apiVersion: trimtab.dev/v1alpha1
kind: MetricSource
metadata:
  name: {{ $source.name | quote }}
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- include "trimtab.labels" (list $) | nindent 4 }}
  {{- with . }}
  annotations:
    helm.sh/hook: {{ . }}
    meta.helm.sh/release-name: {{ $.Release.Name | quote }}
    meta.helm.sh/release-namespace: {{ $.Release.Namespace | quote }}
  {{- end }}
spec:
  type: Prometheus
  prometheus: {{- toYaml $block | nindent 4 }}
  allowedNamespaces: {{ toJson $source.allowedNamespaces }}
{{- end }}
{{- end }}
{{- end }}

{{/*
For a cluster that never had KEDA. A spec keeps every field, so that a mistake gets the controller's reason in the
status, where a schema would drop the field in silence. `trimtab validate` finds it before it is applied.
*/}}
{{- if (.Values.keda).crds }}
{{- $condition := ".status.conditions[?(@.type==\"%s\")].status" }}
{{- $counts := list (list "Min" "integer" ".spec.minReplicaCount") (list "Max" "integer" ".spec.maxReplicaCount") }}
{{- $target := list (list "ScaleTargetKind" "string" ".status.scaleTargetKind") (list "ScaleTargetName" "string" ".spec.scaleTargetRef.name") }}
{{- $triggers := list (list "Triggers" "string" ".status.triggersTypes") (list "Authentications" "string" ".status.authenticationsTypes") }}
{{- $logins := list (list "PodIdentity" "string" ".spec.podIdentity.provider") (list "Secret" "string" ".spec.secretTargetRef[*].name") }}
{{- range list
  (dict "kind" "ScaledObject" "short" (list "so") "needs" (list "scaleTargetRef" "triggers") "first" (concat $target $counts) "conditions" (list "Ready" "Active" "Fallback" "Paused") "last" $triggers)
  (dict "kind" "ScaledJob" "short" (list "sj") "needs" (list "jobTargetRef" "triggers") "first" $counts "conditions" (list "Ready" "Active" "Paused") "last" $triggers)
  (dict "kind" "TriggerAuthentication" "short" (list "ta" "triggerauth") "first" $logins)
  (dict "kind" "ClusterTriggerAuthentication" "short" (list "cta" "clustertriggerauth") "first" $logins "scope" "Cluster")
}}
{{- $columns := .first }}
{{- range .conditions }}{{ $columns = append $columns (list . "string" (printf $condition .)) }}{{ end }}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: {{ lower .kind }}s.keda.sh
  annotations:
    helm.sh/resource-policy: keep
    argocd.argoproj.io/sync-options: Delete=false,Prune=false
  labels: {{- include "trimtab.labels" (list $) | nindent 4 }}
spec:
  group: keda.sh
  scope: {{ .scope | default "Namespaced" }}
  names:
    kind: {{ .kind }}
    plural: {{ lower .kind }}s
    shortNames: {{ toJson .short }}
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources: {status: {}}
    additionalPrinterColumns:
    {{- range concat $columns (.last | default list) (list (list "Age" "date" ".metadata.creationTimestamp")) }}
    - {name: {{ index . 0 }}, type: {{ index . 1 }}, jsonPath: {{ index . 2 | quote }}}
    {{- end }}
    schema:
      openAPIV3Schema:
        type: object
        description: KEDA's {{ .kind }}, as Trimtab serves it.
        required: [spec]
        properties:
          spec:
            type: object
            x-kubernetes-preserve-unknown-fields: true
            {{- with .needs }}
            required: {{ toJson . }}
            {{- end }}
          status:
            type: object
            x-kubernetes-preserve-unknown-fields: true
{{- end }}
{{- end }}

{{- /*
An uninstall takes the controller's rights before its pods can give up their Leases. So this hook deletes each Lease:
Helm removes what has the hook's name, creates the hook, and removes that too.

Under `helm template`, which Argo CD runs, `lookup` finds nothing and there is no hook.
*/}}
{{- if lookup "v1" "ServiceAccount" .Release.Namespace "" }}
{{- range $shard := include "trimtab.shards" . | fromYaml }}
---
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata:
  name: {{ $shard.name | quote }}
  namespace: {{ $.Release.Namespace | quote }}
  annotations:
    helm.sh/hook: post-delete
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
{{- end }}
{{- end }}

{{- with .Values.networkPolicy }}
{{- if .enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {{- include "trimtab.metadata" (list $) | nindent 2 }}
spec:
  podSelector:
    matchLabels: {{- include "trimtab.selectorLabels" $ | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
  - ports:
    - {protocol: TCP, port: {{ $.Values.port }}}
    from: {{- default (list (dict "namespaceSelector" dict)) .ingressFrom | toYaml | nindent 4 }}
  egress:
  - ports:
    - {protocol: UDP, port: 53}
    - {protocol: TCP, port: 53}
  # A policy sees the pod's port and not the Service's, and OpenShift's DNS pods listen on 5353.
  - ports:
    - {protocol: UDP, port: 5353}
    - {protocol: TCP, port: 5353}
    to:
    - namespaceSelector:
        matchLabels: {kubernetes.io/metadata.name: openshift-dns}
  - ports:
    {{- range .apiServer.ports }}
    - {protocol: TCP, port: {{ . }}}
    {{- end }}
    {{- with .apiServer.cidrs }}
    to:
    {{- range . }}
    - ipBlock: {cidr: {{ quote . }}}
    {{- end }}
    {{- end }}
  {{- with .egress }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
{{- end }}
{{- end }}

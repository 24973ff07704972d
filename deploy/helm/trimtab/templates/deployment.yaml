{{- range $shard := include "trimtab.shards" . | fromYaml }}
{{- with $ }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $shard.name | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "trimtab.labels" (list . $shard.podLabels) | nindent 4 }}
spec:
  replicas: {{ .Values.replicas }}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels: {{- toYaml $shard.podLabels | nindent 6 }}
  template:
    metadata:
      labels: {{- include "trimtab.labels" (list . $shard.podLabels .Values.podLabels) | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ include "trimtab.serviceAccountName" . | quote }}
      automountServiceAccountToken: true
      # A Service named trimtab-... would add TRIMTAB_* variables, which the controller reads as flags.
      enableServiceLinks: false
      securityContext: {{- toYaml .Values.podSecurityContext | nindent 8 }}
      containers:
      - name: controller
        {{- with .Values.image }}
        image: {{ ternary (printf "%s:%s" .repository (default $.Chart.AppVersion .tag)) (printf "%s@%s" .repository .digest) (empty .digest) | quote }}
        imagePullPolicy: {{ .pullPolicy }}
        {{- end }}
        args:
        - run
        - --http-address=:{{ .Values.port }}
        - --lease-name={{ $shard.name }}
        {{- with $shard.selector }}
        - {{ printf "--shard-selector=%s" . | quote }}
        {{- end }}
        {{- range .Values.namespaces }}
        - --namespace={{ . }}
        {{- end }}
        {{- with (.Values.jobs).namespaces }}
        - {{ printf "--job-namespaces=%s" (ternary "*" (join "," .) (has "*" .)) | quote }}
        {{- end }}
        {{- if (.Values.keda).namespaces }}
        {{- include "trimtab.keda.flags" . | trim | nindent 8 }}
        {{- end }}
        {{- range $flag, $value := .Values.flags }}
        {{- if kindIs "bool" $value }}
        - --{{ ternary "" "no-" $value }}{{ $flag }}
        {{- else }}
        - {{ printf "--%s=%s" $flag (ternary (toString $value) (toJson $value) (kindIs "string" $value)) | quote }}
        {{- end }}
        {{- end }}
        {{- with .Values.extraEnv }}
        env: {{- toYaml . | nindent 8 }}
        {{- end }}
        ports:
        - {name: http, containerPort: {{ .Values.port }}}
        {{- range $probe, $path := dict "startupProbe" "/healthz" "livenessProbe" "/healthz" "readinessProbe" "/readyz" }}
        {{ $probe }}:
          httpGet: {path: {{ $path }}, port: http}
          {{- index $.Values $probe | default (dict "timeoutSeconds" 5 "failureThreshold" 12) | toYaml | nindent 10 }}
        {{- end }}
        resources: {{- toYaml .Values.resources | nindent 10 }}
        securityContext: {{- toYaml .Values.securityContext | nindent 10 }}
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts: {{- prepend .Values.extraVolumeMounts (dict "name" "tmp" "mountPath" "/tmp") | toYaml | nindent 8 }}
      volumes: {{- prepend .Values.extraVolumes (dict "name" "tmp" "emptyDir" (dict "sizeLimit" "16Mi")) | toYaml | nindent 6 }}
      {{- range $field := list "imagePullSecrets" "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
      {{- with get $.Values $field }}
      {{- dict $field . | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
      {{- with .Values.topologySpreadConstraints }}
      topologySpreadConstraints:
      {{- range . }}
      {{- $selector := default (dict "matchLabels" $shard.podLabels) .labelSelector }}
      {{- set (deepCopy .) "labelSelector" $selector | list | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
{{- end }}
{{- end }}

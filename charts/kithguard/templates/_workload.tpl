{{/*
A Deployment with its Service, disruption budget and autoscaler. Takes root, component, optionally pool,
the component's values, and a `spec` (YAML) with what is particular to it.
*/}}
{{- define "kithguard.workload" -}}
{{- $values := .values -}}
{{- $spec := fromYaml .spec -}}
{{- with $spec.Error }}{{ fail . }}{{ end -}}
{{- $container := $spec.container -}}
{{- $_ := set $container "name" .component -}}
{{- $_ = set $container "args" (concat $container.args ($values.args | default list)) -}}
{{- $_ = set $container "env" (concat $container.env ($values.env | default list)) -}}
{{- $_ = set $container "resources" ($values.resources | default dict) -}}
{{- $mounts := concat (list (dict "name" "tmp" "mountPath" "/tmp")) ($container.volumeMounts | default list) -}}
{{- $_ = set $container "volumeMounts" (concat $mounts ($values.volumeMounts | default list)) -}}
{{- $volumes := concat (list (dict "name" "tmp" "emptyDir" dict)) ($spec.volumes | default list) -}}
{{- $confined := dict "readOnlyRootFilesystem" true "allowPrivilegeEscalation" false "capabilities" (dict "drop" (list "ALL")) -}}
{{- $_ = set $container "securityContext" $confined -}}
{{- $scaling := $values.autoscaling | default dict -}}
apiVersion: apps/v1
kind: Deployment
{{ include "kithguard.metadata" . }}
spec:
  {{- if not $scaling.enabled }}
  replicas: {{ dig "replicas" 1 $values }}
  {{- end }}
  # Nothing is ready before the model has been downloaded and loaded.
  progressDeadlineSeconds: 2400
  strategy:
    {{- $spec.strategy | default (dict "rollingUpdate" (dict "maxSurge" 1 "maxUnavailable" 0)) | toYaml | nindent 4 }}
  selector:
    matchLabels:
      {{- include "kithguard.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "kithguard.selector" . | nindent 8 }}
      {{- with $values.podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      # Service links would set variables such as KITHGUARD_PORT=tcp://…, which are settings here.
      enableServiceLinks: false
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: {{ $spec.graceSeconds }}
      securityContext:
        runAsNonRoot: true
        runAsUser: {{ $spec.user }}
        runAsGroup: {{ $spec.group }}
        fsGroup: {{ $spec.user }}
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "kithguard.selector" . | nindent 14 }}
      {{- with merge (pick $spec "affinity") (pick $values "nodeSelector" "tolerations" "affinity" "serviceAccountName") }}
      {{- toYaml . | nindent 6 }}
      {{- end }}
      {{- with .root.Values.imagePullSecrets }}
      imagePullSecrets:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- with $spec.firstRun }}
      initContainers:
        {{- $shared := pick $container "image" "env" "resources" "securityContext" "volumeMounts" }}
        {{- merge (dict "name" . "args" (list .)) $shared | list | toYaml | nindent 8 }}
      {{- end }}
      containers:
        {{- list $container | toYaml | nindent 8 }}
      volumes:
        {{- concat $volumes ($values.volumes | default list) | toYaml | nindent 8 }}
---
apiVersion: v1
kind: Service
{{ include "kithguard.metadata" . }}
spec:
  {{- with $spec.service }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
  selector:
    {{- include "kithguard.selector" . | nindent 4 }}
  ports:
    {{- range $container.ports }}
    - name: {{ .name }}
      port: {{ .containerPort }}
      targetPort: {{ .name }}
      {{- if eq .name "grpc" }}
      appProtocol: kubernetes.io/h2c
      {{- end }}
    {{- end }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
{{ include "kithguard.metadata" . }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      {{- include "kithguard.selector" . | nindent 6 }}
{{- if $scaling.enabled }}
{{- if or (lt (int $values.replicas) 1) (gt (int $values.replicas) (int $scaling.maxReplicas)) }}
{{- fail (printf "%s: with autoscaling, replicas must be from 1 to maxReplicas." (include "kithguard.fullName" .)) }}
{{- end }}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
{{ include "kithguard.metadata" . }}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: {{ include "kithguard.fullName" . }}}
  minReplicas: {{ $values.replicas }}
  maxReplicas: {{ $scaling.maxReplicas }}
  metrics:
    {{- if $spec.queueMetric }}
    - type: Pods
      pods:
        metric: {name: {{ $spec.queueMetric | quote }}}
        target: {type: AverageValue, averageValue: {{ $scaling.target | quote }}}
    {{- else }}
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: {{ $scaling.target }}}
    {{- end }}
{{- end }}
{{- end }}

{{/* The start of a Kithguard service's spec. It ends inside `env`, for the caller to go on. */}}
{{- define "kithguard.process" -}}
user: 10001
group: 10001
# The drain, 120 seconds for calls in progress, and a margin.
graceSeconds: 140
container:
  ports:
    - {name: http, containerPort: 8080}
    - {name: grpc, containerPort: 50051}
  {{- include "kithguard.probes" (dict "alive" "/healthz" "ready" "/readyz") | nindent 2 }}
  env:
    - {name: KITHGUARD_DRAIN, value: "10"}
    {{- include "kithguard.secretVariable" (list . "KITHGUARD_SERVICE_TOKEN" "service-token") | nindent 4 }}
{{- end }}

{{/* A start may take 30 minutes, for the model's download. */}}
{{- define "kithguard.probes" -}}
startupProbe: {httpGet: {path: {{ .alive }}, port: http}, periodSeconds: 5, timeoutSeconds: 5, failureThreshold: 360}
livenessProbe: {httpGet: {path: {{ .alive }}, port: http}, periodSeconds: 10, timeoutSeconds: 10, failureThreshold: 6}
readinessProbe: {httpGet: {path: {{ .ready }}, port: http}, periodSeconds: 5, timeoutSeconds: 5, failureThreshold: 3}
{{- end }}

{{- define "kithguard.modelsVolume" -}}
- name: models
  {{- with .Values.model.cacheClaim }}
  persistentVolumeClaim: {claimName: {{ . | quote }}}
  {{- else }}
  emptyDir: {}
  {{- end }}
{{- end }}

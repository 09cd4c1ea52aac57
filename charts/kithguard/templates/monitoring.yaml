{{- if .Values.monitoring.enabled }}
{{- $names := dict "root" . "labels" .Values.monitoring.labels }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
{{ include "kithguard.metadata" $names }}
spec:
  selector:
    matchLabels:
      {{- include "kithguard.selector" $names | nindent 6 }}
  endpoints:
    - port: http
      interval: 15s
      relabelings:
        - action: replace
          sourceLabels: [__meta_kubernetes_service_label_app_kubernetes_io_component]
          targetLabel: job
          replacement: kithguard-$1
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
{{ include "kithguard.metadata" $names }}
spec:
  {{- /* Each release's rules read, and label their results with, its own namespace. */}}
  {{- $rules := .Files.Get "files/alerts.yaml" | replace "{job" (printf "{namespace=%q, job" .Release.Namespace) | fromYaml }}
  {{- range $rules.groups }}
  {{- range .rules }}
  {{- $_ := set . "labels" (merge (dict "namespace" $.Release.Namespace) (.labels | default dict)) }}
  {{- end }}
  {{- end }}
  {{- toYaml $rules | nindent 2 }}
---
apiVersion: v1
kind: ConfigMap
{{ include "kithguard.metadata" (dict "root" . "component" "dashboard" "labels" (dict "grafana_dashboard" "1")) }}
data:
  kithguard.json: {{ .Files.Get "files/dashboard.json" | quote }}
{{- end }}

{{- if .Values.networkPolicy.enabled }}
{{- /* For each component: the ports open to clients, the one open to other components, and its metrics. */}}
{{- $access := dict
  "gateway" (dict "public" (list 8080 50051) "metrics" 8080)
  "registry" (dict "public" (list 8080) "callers" (list "gateway" "detector") "port" 50051 "metrics" 8080)
  "detector" (dict "callers" (list "gateway" "registry" "trainer") "port" 50051 "metrics" 8080)
  "trainer" (dict "metrics" 8080) }}
{{- if eq .Values.engine "vllm" }}
{{- $_ := set $access "vllm" (dict "callers" (list "detector") "port" 8000 "metrics" 8000) }}
{{- end }}
{{- if not .Values.redis.urlSecret.name }}
{{- $_ := set $access "redis" (dict "callers" (list "gateway") "port" 6379) }}
{{- end }}
{{- range $component, $open := $access }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
{{ include "kithguard.metadata" (dict "root" $ "component" $component) }}
spec:
  podSelector:
    matchLabels:
      {{- include "kithguard.selector" (dict "root" $ "component" $component) | nindent 6 }}
  policyTypes: [Ingress]
  {{- if or $open.public $open.callers $.Values.networkPolicy.scrapers }}
  ingress:
  {{- end }}
    {{- range $open.public }}
    - ports: [{port: {{ . }}}]
      {{- with $.Values.networkPolicy.clients }}
      from: {{ toJson . }}
      {{- end }}
    {{- end }}
    {{- range $open.callers }}
    - ports: [{port: {{ $open.port }}}]
      from:
        - podSelector:
            matchLabels:
              {{- include "kithguard.selector" (dict "root" $ "component" .) | nindent 14 }}
    {{- end }}
    {{- /* An empty `from` would admit everyone. */}}
    {{- if and $open.metrics $.Values.networkPolicy.scrapers }}
    - ports: [{port: {{ $open.metrics }}}]
      from: {{ toJson $.Values.networkPolicy.scrapers }}
    {{- end }}
{{- end }}
{{- end }}

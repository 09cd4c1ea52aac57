{{/* Takes root, component, host, annotations, and paths: lists of a path, its type, a component and a port. */}}
{{- define "kithguard.ingress" -}}
{{- $ingress := .root.Values.ingress -}}
{{- /* The services apply their own limits and deadlines, once they have checked the token. */ -}}
{{- $unlimited := dict
  "nginx.ingress.kubernetes.io/proxy-body-size" "0"
  "nginx.ingress.kubernetes.io/proxy-request-buffering" "off"
  "nginx.ingress.kubernetes.io/proxy-read-timeout" "3600"
  "nginx.ingress.kubernetes.io/proxy-send-timeout" "3600" -}}
apiVersion: networking.k8s.io/v1
kind: Ingress
{{ include "kithguard.metadata" . }}
  annotations:
    {{- mergeOverwrite $unlimited .annotations $ingress.annotations | toYaml | nindent 4 }}
spec:
  {{- with $ingress.className }}
  ingressClassName: {{ . | quote }}
  {{- end }}
  tls:
    - hosts: [{{ .host | quote }}]
      {{- with $ingress.tlsSecret }}
      secretName: {{ . | quote }}
      {{- end }}
  rules:
    - host: {{ .host | quote }}
      http:
        paths:
          {{- range .paths }}
          - path: {{ index . 0 }}
            pathType: {{ index . 1 }}
            backend:
              service: {name: {{ include "kithguard.name" $.root }}-{{ index . 2 }}, port: {name: {{ index . 3 }}}}
          {{- end }}
{{- end }}

{{- with .Values.ingress.host }}
{{- /* Some controllers refuse a dot in an Exact path. */}}
{{- $paths := list
  (list "/v1/moderate" "Prefix" "gateway" "http")
  (list "/v1/moderations" "Prefix" "gateway" "http")
  (list "/openai" "Prefix" "gateway" "http")
  (list "/v1" "Prefix" "registry" "http")
  (list "/console" "Prefix" "registry" "http")
  (list "/healthz" "Exact" "gateway" "http")
  (list "/readyz" "Exact" "gateway" "http")
  (list "/openapi.json" "ImplementationSpecific" "gateway" "http") }}
{{ include "kithguard.ingress" (dict "root" $ "component" "rest" "host" . "annotations" dict "paths" $paths) }}
{{- end }}

{{- with .Values.ingress.grpcHost }}
{{- if eq . $.Values.ingress.host }}{{ fail "ingress.grpcHost must differ from ingress.host." }}{{ end }}
{{- $annotations := dict "nginx.ingress.kubernetes.io/backend-protocol" "GRPC" }}
---
{{ include "kithguard.ingress" (dict "root" $ "component" "grpc" "host" . "annotations" $annotations "paths" (list (list "/" "Prefix" "gateway" "grpc"))) }}
{{- end }}

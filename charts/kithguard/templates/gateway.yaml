{{- define "kithguard.gateway" -}}
{{ include "kithguard.process" . }}
    - {name: KITHGUARD_REGISTRY, value: "{{ include "kithguard.name" . }}-registry:50051"}
    {{- include "kithguard.detectorVariable" . | nindent 4 }}
    {{- if .Values.redis.urlSecret.name }}
    - {name: KITHGUARD_REDIS_URL, valueFrom: {secretKeyRef: {{ toJson .Values.redis.urlSecret }}}}
    {{- else }}
    {{- include "kithguard.secretVariable" (list . "REDIS_PASSWORD" "redis-password") | nindent 4 }}
    - {name: KITHGUARD_REDIS_URL, value: "redis://:$(REDIS_PASSWORD)@{{ include "kithguard.name" . }}-redis:6379/0"}
    {{- end }}
  image: {{ .Values.image | quote }}
  args: [gateway]
{{- end }}

{{- include "kithguard.workload" (dict "root" . "component" "gateway" "values" .Values.gateway "spec" (include "kithguard.gateway" .)) }}

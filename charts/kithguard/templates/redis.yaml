{{- define "kithguard.redis" -}}
user: 999
group: 999
graceSeconds: 10
container:
  image: {{ .Values.redis.image | quote }}
  command: [redis-server]
  # It holds only cached answers and rate counts, so nothing is saved.
  args: [--requirepass, $(REDIS_PASSWORD), --save, "", --maxmemory, {{ .Values.redis.maxMemory }}, --maxmemory-policy, allkeys-lru]
  env:
    {{- include "kithguard.secretVariable" (list . "REDIS_PASSWORD" "redis-password") | nindent 4 }}
  ports:
    - {name: redis, containerPort: 6379}
  livenessProbe: {tcpSocket: {port: redis}}
  readinessProbe: {tcpSocket: {port: redis}}
{{- end }}

{{- if not .Values.redis.urlSecret.name }}
{{ include "kithguard.workload" (dict "root" . "component" "redis" "values" .Values.redis "spec" (include "kithguard.redis" .)) }}
{{- end }}

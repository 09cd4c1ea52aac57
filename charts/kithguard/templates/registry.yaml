{{- define "kithguard.registry" -}}
{{- $registry := .Values.registry -}}
{{- $stateless := and $registry.databaseSecret.name $registry.blobUrl -}}
{{- $shared := and $registry.databaseSecret.name (or $registry.blobUrl (eq $registry.storage.accessMode "ReadWriteMany")) -}}
{{- if and (gt (int $registry.replicas) 1) (not $shared) -}}
{{- fail "registry.replicas over 1 needs registry.databaseSecret, and registry.blobUrl or ReadWriteMany storage." -}}
{{- end -}}
{{ include "kithguard.process" . }}
    {{- include "kithguard.secretVariable" (list . "KITHGUARD_ADMIN_TOKEN" "admin-token") | nindent 4 }}
    {{- include "kithguard.detectorVariable" . | nindent 4 }}
    {{- if $registry.databaseSecret.name }}
    - {name: KITHGUARD_DATABASE_URL, valueFrom: {secretKeyRef: {{ toJson $registry.databaseSecret }}}}
    {{- end }}
    {{- with $registry.blobUrl }}
    - {name: KITHGUARD_BLOB_URL, value: {{ . | quote }}}
    {{- end }}
  image: {{ .Values.image | quote }}
  args: [registry]
  volumeMounts:
    - {name: data, mountPath: /data}
volumes:
  - name: data
    {{- if $stateless }}
    emptyDir: {}
    {{- else }}
    persistentVolumeClaim:
      claimName: {{ $registry.storage.existingClaim | default (printf "%s-registry" (include "kithguard.name" .)) | quote }}
    {{- end }}
firstRun: migrate
{{- if not $shared }}
strategy: {type: Recreate}
{{- end }}
{{- end }}

{{- include "kithguard.workload" (dict "root" . "component" "registry" "values" .Values.registry "spec" (include "kithguard.registry" .)) }}

{{- with .Values.registry }}
{{- if not (or .storage.existingClaim (and .databaseSecret.name .blobUrl)) }}
---
apiVersion: v1
kind: PersistentVolumeClaim
{{ include "kithguard.metadata" (dict "root" $ "component" "registry") }}
  annotations: {helm.sh/resource-policy: keep}
spec:
  accessModes: [{{ .storage.accessMode }}]
  {{- with .storage.className }}
  storageClassName: {{ . | quote }}
  {{- end }}
  resources:
    requests: {storage: {{ .storage.size | quote }}}
{{- end }}
{{- end }}

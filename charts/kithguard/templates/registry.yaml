{{- define "kithguard.registry" -}}
{{- if and (gt (int .Values.registry.replicas) 1) (not (include "kithguard.storeIsShared" .)) -}}
{{- fail "registry.replicas over 1 needs registry.databaseSecret, and registry.blobUrl or ReadWriteMany storage." -}}
{{- end -}}
{{ include "kithguard.process" . }}
    {{- include "kithguard.secretVariable" (list . "KITHGUARD_ADMIN_TOKEN" "admin-token") | nindent 4 }}
    {{- include "kithguard.storeVariables" . | nindent 4 }}
  image: {{ .Values.image | quote }}
  args: [registry]
  volumeMounts:
    - {name: data, mountPath: /data}
volumes:
  {{- include "kithguard.storeVolume" . | nindent 2 }}
firstRun: migrate
{{ include "kithguard.storePlacement" . }}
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

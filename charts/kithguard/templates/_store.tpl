{{/* What the registry and the trainers have in common: one database, and one place for files. */}}

{{/* Not empty if pods on any node can use the store at once. */}}
{{- define "kithguard.storeIsShared" -}}
{{- with .Values.registry -}}
{{- if and .databaseSecret.name (or .blobUrl (eq .storage.accessMode "ReadWriteMany")) }}true{{ end -}}
{{- end -}}
{{- end }}

{{- define "kithguard.storeVariables" -}}
{{- include "kithguard.detectorVariable" . }}
{{- with .Values.registry }}
{{- if .databaseSecret.name }}
- {name: KITHGUARD_DATABASE_URL, valueFrom: {secretKeyRef: {{ toJson .databaseSecret }}}}
{{- end }}
{{- with .blobUrl }}
- {name: KITHGUARD_BLOB_URL, value: {{ . | quote }}}
{{- end }}
{{- end }}
{{- end }}

{{- define "kithguard.storeVolume" -}}
{{- $registry := .Values.registry -}}
- name: data
  {{- if and $registry.databaseSecret.name $registry.blobUrl }}
  emptyDir: {}
  {{- else }}
  persistentVolumeClaim:
    claimName: {{ $registry.storage.existingClaim | default (printf "%s-registry" (include "kithguard.name" .)) | quote }}
  {{- end }}
{{- end }}

{{- define "kithguard.storePlacement" -}}
{{- if not (include "kithguard.storeIsShared" .) -}}
strategy: {type: Recreate}
# SQLite and a ReadWriteOnce volume work on one node only. Whichever pod comes first chooses it.
affinity:
  podAffinity:
    requiredDuringSchedulingIgnoredDuringExecution:
      - topologyKey: kubernetes.io/hostname
        labelSelector:
          matchLabels:
            {{- include "kithguard.selector" (dict "root" .) | nindent 12 }}
          matchExpressions:
            - {key: app.kubernetes.io/component, operator: In, values: [registry, trainer]}
{{- end }}
{{- end }}

{{- if not .Values.existingSecret }}
{{- $kept := (lookup "v1" "Secret" .Release.Namespace (include "kithguard.name" .)).data | default dict }}
apiVersion: v1
kind: Secret
{{ include "kithguard.metadata" (dict "root" .) }}
  annotations: {helm.sh/resource-policy: keep}
data:
  {{- range list "service-token" "admin-token" "engine-key" "redis-password" }}
  {{ . }}: {{ get $kept . | default (randAlphaNum 48 | b64enc) | quote }}
  {{- end }}
{{- end }}

{{/* Short enough to leave room for "-detector-" and a pool's name. */}}
{{- define "kithguard.name" -}}
{{- $name := ternary .Release.Name (printf "%s-kithguard" .Release.Name) (contains "kithguard" .Release.Name) -}}
{{- $name | replace "." "-" | trunc 33 | trimAll "-" -}}
{{- end }}

{{- define "kithguard.secretName" -}}
{{- .Values.existingSecret | default (include "kithguard.name" .) -}}
{{- end }}

{{/* Takes root, and optionally component and pool. */}}
{{- define "kithguard.selector" -}}
app.kubernetes.io/name: kithguard
app.kubernetes.io/instance: {{ .root.Release.Name | quote }}
{{- with .component }}
app.kubernetes.io/component: {{ . }}
{{- end }}
{{- with .pool }}
kithguard/pool: {{ . | quote }}
{{- end }}
{{- end }}

{{- define "kithguard.fullName" -}}
{{- list (include "kithguard.name" .root) .component .pool | compact | join "-" -}}
{{- end }}

{{/* Takes the same, and optionally labels. */}}
{{- define "kithguard.metadata" -}}
metadata:
  name: {{ include "kithguard.fullName" . }}
  namespace: {{ .root.Release.Namespace | quote }}
  labels:
    {{- include "kithguard.selector" . | nindent 4 }}
    app.kubernetes.io/version: {{ .root.Chart.AppVersion | quote }}
    app.kubernetes.io/managed-by: {{ .root.Release.Service }}
    {{- with .labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
{{- end }}

{{/* Takes root, a variable's name and a key of the release's Secret. */}}
{{- define "kithguard.secretVariable" -}}
- name: {{ index . 1 }}
  valueFrom:
    secretKeyRef: {name: {{ include "kithguard.secretName" (index . 0) | quote }}, key: {{ index . 2 }}}
{{- end }}

{{- define "kithguard.detectorVariable" -}}
{{- $entries := list -}}
{{- $owners := dict -}}
{{- range $pool, $values := .Values.detectors -}}
  {{- $address := printf "%s:50051" (include "kithguard.fullName" (dict "root" $ "component" "detector" "pool" $pool)) -}}
  {{- if eq $pool "default" -}}
    {{- $entries = prepend $entries $address -}}
  {{- end -}}
  {{- range $values.communities -}}
    {{- if hasKey $owners . -}}
      {{- fail (printf "detectors: both %s and %s list the community %s." (get $owners .) $pool .) -}}
    {{- end -}}
    {{- $_ := set $owners . $pool -}}
    {{- $entries = append $entries (printf "%s=%s" . $address) -}}
  {{- end -}}
{{- end -}}
- {name: KITHGUARD_DETECTOR, value: {{ join "," $entries | quote }}}
{{- end }}

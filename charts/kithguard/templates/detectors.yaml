{{- define "kithguard.detector" -}}
{{ include "kithguard.process" . }}
    - {name: KITHGUARD_ENGINE, value: {{ .Values.engine }}}
    - {name: KITHGUARD_REGISTRY, value: "{{ include "kithguard.name" . }}-registry:50051"}
    {{- with .Values.model.name }}
    - {name: KITHGUARD_MODEL, value: {{ . | quote }}}
    {{- end }}
    {{- with .Values.model.resolution }}
    - {name: KITHGUARD_RESOLUTION, value: {{ . | quote }}}
    {{- end }}
{{- if eq .Values.engine "vllm" }}
    - {name: KITHGUARD_ENGINE_URL, value: "http://{{ include "kithguard.name" . }}-vllm:8000"}
    {{- include "kithguard.secretVariable" (list . "KITHGUARD_ENGINE_KEY" "engine-key") | nindent 4 }}
{{- end }}
    - {name: KITHGUARD_ADAPTER_DIR, value: {{ ternary "/tmp/adapters" "/adapters" (empty .Values.model.adapterClaim) }}}
  # On vLLM too: heads need torch, for their embeddings.
  image: {{ .Values.modelImage | quote }}
  args: [detector]
  volumeMounts:
    - {name: models, mountPath: /models}
    {{- if .Values.model.adapterClaim }}
    - {name: adapters, mountPath: /adapters}
    {{- end }}
volumes:
  {{- include "kithguard.modelsVolume" . | nindent 2 }}
  {{- with .Values.model.adapterClaim }}
  - {name: adapters, persistentVolumeClaim: {claimName: {{ . | quote }}}}
  {{- end }}
# Callers balance over the addresses themselves. Were the name to vanish whenever vLLM is down,
# gRPC would back off from looking it up, and stay away after vLLM had come back.
service: {clusterIP: None, publishNotReadyAddresses: true}
queueMetric: kithguard_queue_depth
{{- end }}

{{- range $pool, $own := .Values.detectors }}
{{- $values := mergeOverwrite (deepCopy $.Values.detectors.default) $own }}
---
{{ include "kithguard.workload" (dict "root" $ "component" "detector" "pool" $pool "values" $values "spec" (include "kithguard.detector" $)) }}
{{- end }}

{{- define "kithguard.trainer" -}}
{{- $lora := .Values.trainer.lora -}}
{{- if and $lora (eq .Values.engine "vllm") (not .Values.model.adapterClaim) -}}
{{- fail "trainer.lora needs model.adapterClaim, or vLLM could not serve what it trains." -}}
{{- end -}}
{{- with .Values.registry -}}
{{- if and (eq .storage.accessMode "ReadWriteOncePod") (not (and .databaseSecret.name .blobUrl)) $.Values.trainer.replicas -}}
{{- fail "Trainers use the registry's volume, which ReadWriteOncePod forbids. Change it, or set trainer.replicas to 0." -}}
{{- end -}}
{{- end -}}
{{ include "kithguard.process" . }}
    {{- include "kithguard.storeVariables" . | nindent 4 }}
    - {name: KITHGUARD_TRAIN_METHOD, value: {{ ternary "head,lora" "head" $lora | quote }}}
  image: {{ ternary .Values.modelImage .Values.image $lora | quote }}
  args: [trainer]
  volumeMounts:
    - {name: data, mountPath: /data}
    {{- if $lora }}
    - {name: models, mountPath: /models}
    {{- end }}
volumes:
  {{- include "kithguard.storeVolume" . | nindent 2 }}
  {{- if $lora }}
  {{- include "kithguard.modelsVolume" . | nindent 2 }}
  {{- end }}
{{ include "kithguard.storePlacement" . }}
{{- end }}

{{- /* It needs the registry's access to the store, and may have to share its node. */}}
{{- $inherited := pick .Values.registry "env" "serviceAccountName" "podAnnotations" "volumes" "volumeMounts" }}
{{- if not (include "kithguard.storeIsShared" .) }}
{{- $inherited = merge $inherited (pick .Values.registry "nodeSelector" "tolerations" "affinity") }}
{{- end }}
{{ include "kithguard.workload" (dict "root" . "component" "trainer" "values" (merge (deepCopy .Values.trainer) $inherited) "spec" (include "kithguard.trainer" .)) }}

{{/* The flags, and the VLLM_ and GLOO_ variables, are those of `kithguard vllm --print`. A test compares them. */}}
{{- define "kithguard.vllm" -}}
{{- $model := .Values.model.name | default "Qwen/Qwen2.5-VL-7B-Instruct" -}}
{{- $pinned := ternary "cc594898137f460bfe9f0759e9844b3ce807cfb5" "" (eq $model "Qwen/Qwen2.5-VL-7B-Instruct") -}}
{{- $revision := .Values.model.revision | default $pinned | required "model.revision must name the model's commit." -}}
{{- $letters := regexReplaceAll "[^a-z0-9]" (lower $model) "" -}}
{{- $side := int .Values.model.resolution -}}
{{- $processor := dict -}}
{{- $adapters := true -}}
{{- if contains "smolvlm" $letters -}}
  {{- $side = $side | default 512 -}}
  {{- $size := dict "longest_edge" $side -}}
  {{- $processor = dict "do_image_splitting" false "size" $size "max_image_size" $size "image_seq_len" (mul (div $side 64) (div $side 64)) -}}
{{- else if contains "qwen25vl" $letters -}}
  {{- $side = $side | default 448 -}}
  {{- $processor = dict "min_pixels" 784 "max_pixels" (mul 2 $side $side) -}}
{{- else if contains "llavaonevision" $letters -}}
  {{- $adapters = false -}}
{{- else -}}
  {{- fail "model.name must name its family: SmolVLM, Qwen2.5-VL or LLaVA-OneVision." -}}
{{- end -}}
# The image's own unprivileged user.
user: 2000
group: 0
graceSeconds: 60
container:
  image: {{ .Values.vllm.image | quote }}
  command: [vllm, serve]
  args:
    - {{ $model | quote }}
    - {{ printf "--revision=%s" $revision | quote }}
    - --host=0.0.0.0
    - --port=8000
    - --dtype=auto
    - --max-model-len=4096
    - --block-size=16
    - --max-num-queued-reqs=2048
    - {{ printf "--mm-processor-kwargs=%s" (toJson $processor) | quote }}
    - '--limit-mm-per-prompt={"image": 1, "video": 0}'
    - --allowed-media-domains=none.invalid
    - --allowed-origins=[]
    - --enable-prefix-caching
    - --disable-fastapi-docs
    - --disable-uvicorn-access-log
    {{- if $adapters }}
    - --enable-lora
    - --max-lora-rank=32
    - --max-loras=4
    - --max-cpu-loras=32
    {{- end }}
  env:
    {{- include "kithguard.secretVariable" (list . "VLLM_API_KEY" "engine-key") | nindent 4 }}
    {{- if $adapters }}
    - {name: VLLM_ALLOW_RUNTIME_LORA_UPDATING, value: "1"}
    {{- end }}
    - {name: VLLM_HOST_IP, value: 127.0.0.1}
    - {name: VLLM_NO_USAGE_STATS, value: "1"}
    - {name: GLOO_SOCKET_IFNAME, value: lo}
    - {name: HOME, value: /home/vllm}
    - {name: HF_HOME, value: /models}
  ports:
    - {name: http, containerPort: 8000}
  {{- include "kithguard.probes" (dict "alive" "/health" "ready" "/health") | nindent 2 }}
  # vLLM drops its calls on SIGTERM, so it first waits for its address to leave the DNS caches.
  lifecycle: {preStop: {exec: {command: [sleep, "35"]}}}
  volumeMounts:
    - {name: home, mountPath: /home/vllm}
    - {name: models, mountPath: /models}
    - {name: shm, mountPath: /dev/shm}
    {{- if .Values.model.adapterClaim }}
    - {name: adapters, mountPath: /adapters, readOnly: true}
    {{- end }}
volumes:
  {{- with .Values.model.adapterClaim }}
  # Read-only here too, or the kubelet would hand the files to this pod's group.
  - {name: adapters, persistentVolumeClaim: {claimName: {{ . | quote }}, readOnly: true}}
  {{- end }}
  - {name: home, emptyDir: {}}
  - {name: shm, emptyDir: {medium: Memory, sizeLimit: {{ .Values.vllm.sharedMemory | quote }}}}
  {{- include "kithguard.modelsVolume" . | nindent 2 }}
# Detectors send all of an image's questions to one address.
service: {clusterIP: None}
queueMetric: vllm:num_requests_waiting
{{- if not .Values.vllm.spareGpuForUpdates }}
strategy: {rollingUpdate: {maxSurge: 0, maxUnavailable: 1}}
{{- end }}
{{- end }}

{{- if eq .Values.engine "vllm" }}
{{ include "kithguard.workload" (dict "root" . "component" "vllm" "values" .Values.vllm "spec" (include "kithguard.vllm" .)) }}
{{- end }}

# No image is published: build both from deploy/Dockerfile and name them here. They contain GPLv2 code.
image: kithguard:0.2.0
# For detectors, and for trainers with lora.
modelImage: kithguard-model:0.2.0
imagePullSecrets: []

# A Secret with the keys service-token, admin-token, engine-key and redis-password (letters and digits).
# Left empty, the chart makes one and keeps it. Set it if you apply `helm template`'s output, as Argo CD
# does, or every run makes new secrets.
existingSecret: ""

# vllm: detectors call the GPU pool below. local: each runs the model itself; see values-cpu.yaml.
engine: vllm

model:
  # Empty: Qwen2.5-VL-7B on vLLM, SmolVLM-500M in process.
  name: ""
  # The commit that vLLM serves, required with a name. Cached answers are keyed by it.
  revision: ""
  # The side of the tile that the model sees. 0: the model's own.
  resolution: 0
  # A claim that keeps downloaded weights, ReadWriteMany if pods on several nodes use it.
  # Without one, each new pod downloads them.
  cacheClaim: ""
  # A ReadWriteMany claim in which detectors put LoRA adapters for vLLM to read. Without one, vLLM serves none.
  adapterClaim: ""

# gateway, registry, trainer, vllm and each entry of detectors also take: args (more flags), env, nodeSelector,
# tolerations, affinity, podAnnotations, serviceAccountName, volumes and volumeMounts.
# With autoscaling, replicas is the minimum.

gateway:
  replicas: 2
  # Such as [--rate-limit=600/minute, --shadow=dwarfism].
  args: []
  resources:
    requests: {cpu: 500m, memory: 1Gi}
    # Raise it with --max-memory, which is 2 GiB.
    limits: {memory: 4Gi}
  # The target is a percentage of the CPU request.
  autoscaling: {enabled: false, maxReplicas: 10, target: 100}

# One Deployment for each entry. `default` serves every community that no other entry lists, and the
# others inherit its values.
detectors:
  default:
    replicas: 2
    resources:
      # Once a head is published, a detector also runs its embedder.
      requests: {cpu: 1, memory: 2Gi}
    # The target is kithguard_queue_depth: frames a pod, waiting or being answered.
    autoscaling: {enabled: false, maxReplicas: 8, target: 32}
  # disability:
  #   communities: [blind-low-vision, dwarfism]

vllm:
  image: vllm/vllm-openai:v0.32.0
  replicas: 1
  resources:
    requests: {cpu: 2, memory: 12Gi}
    limits: {nvidia.com/gpu: 1}
  tolerations:
    - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
  sharedMemory: 2Gi
  # False: an update stops a pod before it starts the next, so with one replica it is an outage.
  spareGpuForUpdates: false
  # The target is vllm:num_requests_waiting: questions a pod.
  autoscaling: {enabled: false, maxReplicas: 4, target: 64}

registry:
  # More than one needs databaseSecret, and either blobUrl or ReadWriteMany storage.
  replicas: 1
  resources:
    requests: {cpu: 100m, memory: 512Mi}
  # The Secret key that holds a postgresql:// URL. Without a name: SQLite, on the storage below.
  databaseSecret: {name: "", key: uri}
  # Such as s3://bucket/kithguard, with an image built with EXTRAS=s3. Empty: on the storage below.
  blobUrl: ""
  # Leave room for the review queue, which may take 10 GiB unless args has --review-max-size.
  storage: {existingClaim: "", className: "", size: 20Gi, accessMode: ReadWriteOnce}

# Takes training jobs, one at a time each. Unless it has its own, it has the registry's env, serviceAccountName,
# podAnnotations and volumes. Where the store allows only one registry, trainers share its node.
trainer:
  replicas: 1
  # Also take LoRA jobs, which load the whole model in the trainer: give it the memory and, for a large model, a GPU.
  lora: false
  resources:
    requests: {cpu: 100m, memory: 512Mi}

redis:
  # The Secret key that holds your own Redis's URL. Without a name, the chart runs one.
  urlSecret: {name: "", key: url}
  image: redis:8-alpine
  maxMemory: 256mb
  resources:
    requests: {cpu: 50m, memory: 384Mi}

ingress:
  # The one address of the REST API. Empty: no Ingress.
  host: ""
  # A second name, for gRPC.
  grpcHost: ""
  className: ""
  # A certificate for both names. Empty: the controller's own.
  tlsSecret: ""
  # Added to the chart's, which lift nginx's limits on body size and time.
  annotations: {}

networkPolicy:
  enabled: true
  # NetworkPolicy peers that may call the gateways and the registry's REST API. Empty: anyone.
  clients: []
  # Peers that may read metrics. vLLM serves those on its API port, so keep this narrow.
  scrapers:
    - namespaceSelector:
        matchLabels: {kubernetes.io/metadata.name: monitoring}
      podSelector:
        matchLabels: {app.kubernetes.io/name: prometheus}

monitoring:
  # A ServiceMonitor and a PrometheusRule for the Prometheus Operator, and the dashboard for Grafana's sidecar.
  enabled: false
  # The labels by which your Prometheus selects them, such as {release: kube-prometheus-stack}.
  labels: {}

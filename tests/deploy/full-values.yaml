# Turns on everything that the defaults leave off.
image: images.example.org/kithguard:1
imagePullSecrets: [{name: pull}]
existingSecret: ours
model: {name: Qwen/Qwen2.5-VL-3B-Instruct, revision: "1234567", resolution: 672, cacheClaim: weights, adapterClaim: adapters}
gateway:
  args: [--rate-limit=600/minute, --shadow=dwarfism]
  env: [{name: KITHGUARD_LOG_LEVEL, value: warning}]
  podAnnotations: {team: safety}
  autoscaling: {enabled: true}
detectors:
  default:
    nodeSelector: {pool: cpu}
    autoscaling: {enabled: true}
  disability:
    communities: [blind-low-vision, dwarfism]
    replicas: 3
    autoscaling: {enabled: false}
    volumes: &roots [{name: roots, configMap: {name: roots}}]
    volumeMounts: &mounted [{name: roots, mountPath: /roots, readOnly: true}]
vllm:
  args: [--tensor-parallel-size=2]
  resources: {limits: {nvidia.com/gpu: 2}}
  spareGpuForUpdates: true
  volumes: *roots
  volumeMounts: *mounted
  affinity:
    nodeAffinity:
      preferredDuringSchedulingIgnoredDuringExecution:
        - {weight: 1, preference: {matchExpressions: [{key: fast, operator: Exists}]}}
  autoscaling: {enabled: true}
registry:
  replicas: 2
  serviceAccountName: bucket
  databaseSecret: {name: database}
  blobUrl: s3://bucket/kithguard
trainer:
  replicas: 2
  lora: true
  resources: {limits: {nvidia.com/gpu: 1}}
redis:
  urlSecret: {name: cache}
ingress:
  host: moderation.example.org
  grpcHost: grpc.example.org
  className: edge
  tlsSecret: certificate
  annotations: {team: safety}
networkPolicy:
  clients: [{namespaceSelector: {matchLabels: {team: images}}}]
monitoring: {enabled: true, labels: {release: prometheus}}

# For a cluster without GPUs: each detector runs SmolVLM-500M itself.
engine: local
detectors:
  default:
    replicas: 1
    resources:
      requests: {cpu: 2, memory: 4Gi}
    autoscaling: {target: 2}
trainer:
  lora: true
  resources:
    requests: {cpu: 1, memory: 6Gi}

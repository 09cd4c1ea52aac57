# Moves the model to vLLM on one NVIDIA GPU:  docker compose -f compose.yaml -f compose.gpu.yaml up --build
services:
  # It keeps torch, for the embeddings that heads use.
  detector:
    environment:
      KITHGUARD_ENGINE: vllm
      KITHGUARD_ENGINE_URL: http://vllm:8000
      KITHGUARD_ENGINE_KEY: ${ENGINE_KEY:?set it in deploy/.env}
    networks: [default, model]
    depends_on: [vllm]

  # vLLM has the card, which leaves no room to train LoRA on its model.
  trainer:
    build:
      args: {IMAGE: services}
    environment:
      KITHGUARD_TRAIN_METHOD: head

  prometheus:
    networks: [default, model]

  vllm:
    image: vllm/vllm-openai:v0.32.0
    # The command and the VLLM_ and GLOO_ variables are those of `kithguard vllm --print`.
    entrypoint: [vllm, serve]
    command:
      - Qwen/Qwen2.5-VL-7B-Instruct
      - --revision=cc594898137f460bfe9f0759e9844b3ce807cfb5
      - --host=0.0.0.0
      - --port=8000
      - --dtype=auto
      - --max-model-len=4096
      - --block-size=16
      - --max-num-queued-reqs=2048
      - '--mm-processor-kwargs={"min_pixels": 784, "max_pixels": 401408}'
      - '--limit-mm-per-prompt={"image": 1, "video": 0}'
      - --allowed-media-domains=none.invalid
      - --allowed-origins=[]
      - --enable-prefix-caching
      - --disable-fastapi-docs
      - --disable-uvicorn-access-log
      - --enable-lora
      - --max-lora-rank=32
      - --max-loras=4
      - --max-cpu-loras=32
    environment:
      VLLM_API_KEY: ${ENGINE_KEY:?set it in deploy/.env}
      VLLM_ALLOW_RUNTIME_LORA_UPDATING: "1"
      VLLM_HOST_IP: 127.0.0.1
      VLLM_NO_USAGE_STATS: "1"
      GLOO_SOCKET_IFNAME: lo
      HOME: /home/vllm
    # The image's own unprivileged user.
    user: "2000:0"
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    # It compiles kernels there and loads them.
    tmpfs: ["/tmp:mode=1777,exec"]
    shm_size: 2gb
    # Detectors name an adapter by its path.
    volumes: ["vllm:/home/vllm", "adapters:/adapters:ro"]
    # Its API key leaves some routes open, so it has no published port and a network of its own.
    networks: [model]
    deploy:
      resources:
        reservations:
          devices:
            - {driver: nvidia, count: 1, capabilities: [gpu]}
    restart: unless-stopped
    logging: {driver: local}

networks:
  model:

volumes:
  vllm:

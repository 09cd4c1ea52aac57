# Kithguard on one machine, with the model on its CPU. compose.gpu.yaml moves the model to vLLM.
# The secrets come from .env in this folder: docs/deploy.md has the command that makes it.
name: kithguard

x-confined: &confined
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  tmpfs: ["/tmp:mode=1777"]
  restart: unless-stopped
  logging: {driver: local}

x-kithguard: &kithguard
  <<: *confined
  build: {context: .., dockerfile: deploy/Dockerfile}
  init: true
  # Calls in progress get 120 seconds to finish.
  stop_grace_period: 130s

x-with-torch: &with-torch
  build: {context: .., dockerfile: deploy/Dockerfile, args: {IMAGE: model, PIP_EXTRA_INDEX_URL: null}}

x-service-token: &service-token
  KITHGUARD_SERVICE_TOKEN: ${SERVICE_TOKEN:?set it in deploy/.env}

x-store: &store
  KITHGUARD_DATABASE_URL: postgresql://kithguard@postgres:5432/kithguard
  PGPASSWORD: ${POSTGRES_PASSWORD:?set it in deploy/.env}

services:
  proxy:
    <<: *confined
    image: nginx:1.28-alpine
    user: nginx
    entrypoint: [nginx, -e, stderr, -g, "daemon off;"]
    volumes: ["./nginx.conf:/etc/nginx/nginx.conf:ro"]
    ports:
      - ${LISTEN_ADDRESS:-127.0.0.1}:8080:8080
      - ${LISTEN_ADDRESS:-127.0.0.1}:50051:50051
    depends_on: [gateway, registry]
    stop_grace_period: 130s

  gateway:
    <<: *kithguard
    command: [gateway]
    environment:
      <<: *service-token
      KITHGUARD_REGISTRY: registry:50051
      KITHGUARD_DETECTOR: detector:50051
      KITHGUARD_REDIS_URL: redis://:${REDIS_PASSWORD:?set it in deploy/.env}@redis:6379/0
      # Passed on from .env, if they are set there.
      KITHGUARD_IMAGE_HOST:
      KITHGUARD_OFF:
      KITHGUARD_RATE_LIMIT:
      KITHGUARD_REVIEW_SAMPLE:
      KITHGUARD_SHADOW:
    depends_on: [detector, redis, registry]

  detector:
    <<: [*with-torch, *kithguard]
    command: [detector]
    environment:
      <<: *service-token
      KITHGUARD_ADAPTER_DIR: /adapters
      KITHGUARD_REGISTRY: registry:50051
    volumes: ["models:/models", "adapters:/adapters"]

  registry:
    <<: *kithguard
    command: [registry]
    environment:
      <<: [*service-token, *store]
      KITHGUARD_ADMIN_TOKEN: ${ADMIN_TOKEN:?set it in deploy/.env}
      KITHGUARD_DETECTOR: detector:50051
      # Passed on from .env, if they are set there.
      KITHGUARD_RETENTION_DAYS:
      KITHGUARD_REVIEW_MAX_ITEMS:
      KITHGUARD_REVIEW_MAX_SIZE:
    # Exports and uploads pass through /tmp, and can be larger than memory.
    tmpfs: []
    volumes: ["registry:/data", /tmp]
    networks: [default, database]
    depends_on:
      postgres: {condition: service_healthy}

  trainer:
    <<: [*with-torch, *kithguard]
    command: [trainer]
    environment:
      <<: [*service-token, *store]
      KITHGUARD_DETECTOR: detector:50051
    # LoRA training gives way to the detector, for processor time and for memory.
    cpu_shares: 64
    oom_score_adj: 1000
    volumes: ["registry:/data", "models:/models"]
    networks: [default, database]
    depends_on:
      postgres: {condition: service_healthy}

  postgres:
    <<: *confined
    image: postgres:17
    user: postgres
    environment:
      POSTGRES_USER: kithguard
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in deploy/.env}
    tmpfs: ["/tmp:mode=1777", "/var/run/postgresql:mode=1777"]
    volumes: ["postgres:/var/lib/postgresql/data"]
    networks: [database]
    healthcheck:
      # Over TCP: while it initialises, a temporary server answers on the Unix socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=kithguard]
      interval: 5s
      start_period: 2m

  redis:
    <<: *confined
    image: redis:8-alpine
    user: redis
    command:
      - redis-server
      - --requirepass
      - ${REDIS_PASSWORD:?set it in deploy/.env}
      - --save
      - ""
      - --maxmemory
      - 256mb
      - --maxmemory-policy
      - allkeys-lru

  prometheus:
    <<: *confined
    image: prom/prometheus:v3.5.0
    user: nobody
    volumes:
      - ./prometheus.yaml:/etc/prometheus/prometheus.yml:ro
      - ../charts/kithguard/files/alerts.yaml:/etc/prometheus/alerts.yaml:ro
      - prometheus:/prometheus
    # It has no sign-in, so it stays on loopback whatever LISTEN_ADDRESS says.
    ports: ["127.0.0.1:9090:9090"]

  grafana:
    <<: *confined
    image: grafana/grafana:12.1.0
    user: "472"
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?set it in deploy/.env}
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/dashboards/kithguard.json
    volumes:
      - ./grafana/datasources.yaml:/etc/grafana/provisioning/datasources/kithguard.yaml:ro
      - ./grafana/dashboards.yaml:/etc/grafana/provisioning/dashboards/kithguard.yaml:ro
      - ../charts/kithguard/files/dashboard.json:/etc/dashboards/kithguard.json:ro
      - grafana:/var/lib/grafana
    ports: ["127.0.0.1:3000:3000"]

networks:
  database: {internal: true}

volumes:
  adapters:
  grafana:
  models:
  postgres:
  prometheus:
  registry:

# A whole fleet on one host, published on loopback alone. docs/cluster.md explains it.
name: phonebrand

x-service: &service
  restart: unless-stopped
  read_only: true
  tmpfs: ["/tmp:mode=1777"]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging: {driver: local}  # which rotates its files

x-check: &check
  interval: 10s
  timeout: 5s
  start_period: 1m

x-part: &part
  <<: *service
  build: {context: ., target: phonebrand}
  pull_policy: build
  init: true
  env_file: [{path: settings.env, required: false}]
  environment:
    PHONEBRAND_REDIS_URL: redis://:${REDIS_PASSWORD:?see .env.example}@redis:6379/0
    PHONEBRAND_S3_URL: http://store:9000
    PHONEBRAND_S3_PUBLIC_URL: ${STORE_PUBLIC_URL:-http://127.0.0.1:9000}
    PHONEBRAND_S3_ACCESS_KEY: phonebrand
    PHONEBRAND_S3_SECRET_KEY: ${STORE_PASSWORD:?see .env.example}
  depends_on:
    redis: {condition: service_healthy}
    store: {condition: service_healthy}
  networks:
    default: {aliases: [phonebrand-parts]}  # Prometheus finds every replica by this name
  healthcheck:
    <<: *check
    test: [CMD, curl, --fail, --silent, "http://127.0.0.1:9100/readyz"]
    start_period: 20m  # a first start downloads and converts the weights

x-worker: &worker
  <<: *part
  volumes: ["weights:/weights"]
  stop_grace_period: 130s  # the step in hand may take PHONEBRAND_STEP_TIMEOUT_SECONDS

services:
  redis:
    <<: *service
    image: redis:8.8.4
    user: redis
    command:
      - redis-server
      - --bind
      - 0.0.0.0
      - --dir
      - /data
      - --appendonly
      - "yes"
      - --save
      - ""
      - --maxmemory-policy
      - noeviction
      - --requirepass
      - ${REDIS_PASSWORD:?see .env.example}
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?see .env.example}
    volumes: ["redis:/data"]
    healthcheck:
      <<: *check
      test: [CMD, redis-cli, -e, -h, 127.0.0.1, ping]

  store:
    <<: *service
    build: {context: ., target: store}
    pull_policy: build
    command: [server, --quiet, --address, "0.0.0.0:9000", /objects]
    environment:
      MINIO_ROOT_USER: phonebrand
      MINIO_ROOT_PASSWORD: ${STORE_PASSWORD:?see .env.example}
      MINIO_BROWSER: "off"
      MINIO_UPDATE: "off"
    ports: ["127.0.0.1:9000:9000"]
    volumes: ["objects:/objects"]
    healthcheck:
      <<: *check
      test: [CMD, curl, --fail, --silent, "http://127.0.0.1:9000/minio/health/cluster"]

  gateway:
    <<: *part
    command: [phonebrand, gateway, --metrics-port, "9100"]
    ports: ["127.0.0.1:8000:8000"]
    healthcheck:
      <<: *check
      test: [CMD, curl, --fail, --silent, "http://127.0.0.1:8000/healthz"]

  sweeper:
    <<: *part
    command: [phonebrand, sweeper, --metrics-port, "9100"]

  locate:
    <<: *worker
    profiles: [locate]  # only a model that carries a detector has this stage
    command: [phonebrand, worker, locate, --metrics-port, "9100"]

  detect:
    <<: *worker
    command: [phonebrand, worker, detect, --metrics-port, "9100"]

  embed:
    <<: *worker
    command: [phonebrand, worker, embed, --metrics-port, "9100"]

  read:
    <<: *worker
    command: [phonebrand, worker, read, --metrics-port, "9100"]

  classify:
    <<: *worker
    command: [phonebrand, worker, classify, --metrics-port, "9100"]

  fuse:
    <<: *worker
    command: [phonebrand, worker, fuse, --metrics-port, "9100"]

  prometheus:
    <<: *service
    image: prom/prometheus:v3.15.0
    user: nobody
    command:
      - --config.file=/etc/prometheus/prometheus.yml
      - --storage.tsdb.path=/prometheus
      - --storage.tsdb.retention.time=90d
      - --web.listen-address=0.0.0.0:9090
    ports: ["127.0.0.1:9090:9090"]
    volumes: ["./deploy/prometheus:/etc/prometheus:ro", "prometheus:/prometheus"]
    healthcheck:
      <<: *check
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:9090/-/ready"]

  grafana:
    <<: *service
    image: grafana/grafana:12.4.13
    user: "472"
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?see .env.example}
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/fleet.json
      # Each of these would call another host.
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES: "false"
      GF_NEWS_NEWS_FEED_ENABLED: "false"
      GF_PLUGINS_PREINSTALL_DISABLED: "true"
      GF_PLUGINS_PUBLIC_KEY_RETRIEVAL_DISABLED: "true"
      GF_SECURITY_DISABLE_GRAVATAR: "true"
      GF_SNAPSHOTS_EXTERNAL_ENABLED: "false"
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./deploy/grafana/provisioning:/etc/grafana/provisioning:ro
      - ./deploy/grafana/dashboards:/etc/grafana/dashboards:ro
      - grafana:/var/lib/grafana
    depends_on:
      prometheus: {condition: service_healthy}
    healthcheck:
      <<: *check
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:3000/api/health"]

volumes:
  objects:  # the only one to back up
  redis:
  weights:
  prometheus:
  grafana:

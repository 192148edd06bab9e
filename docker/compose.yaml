name: orchestrator

x-orchestrator: &orchestrator
  build:
    context: ..
    dockerfile: docker/Dockerfile
    args:
      TORCH_INDEX_URL: ${TORCH_INDEX_URL:-}
  init: true
  restart: unless-stopped
  stop_grace_period: 30s
  shm_size: 512m
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging: &logging
    driver: local

services:
  daemon:
    <<: *orchestrator
    environment:
      ORCHESTRATOR_CPUS: ${DAEMON_CPUS:-0}
      ORCHESTRATOR_RAY_LISTEN: daemon:6379
      ORCHESTRATOR_RAY_TOKEN_FILE: /secrets/ray-token
      ORCHESTRATOR_SCHEDULES: ${SCHEDULES:-}
    ports:
      - 127.0.0.1:8750:8750
      - 127.0.0.1:8265:8265
    volumes:
      - home:/data
      - secrets:/secrets
      - ${SCENARIOS:-../scenarios}:/scenarios:ro
    healthcheck:
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8750/healthz')"]
      interval: 10s
      start_period: 60s

  worker:
    <<: *orchestrator
    command: [worker, "daemon:6379"]
    environment:
      ORCHESTRATOR_CPUS: ${WORKER_CPUS:-}
      ORCHESTRATOR_RAY_TOKEN_FILE: /secrets/ray-token
    volumes:
      - secrets:/secrets:ro
    depends_on:
      daemon: {condition: service_healthy}

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    logging: *logging
    ports:
      - 127.0.0.1:9090:9090
    volumes:
      - ./prometheus:/etc/prometheus:ro
      - prometheus:/prometheus

  grafana:
    image: grafana/grafana:12.1.0
    restart: unless-stopped
    logging: *logging
    environment:
      # Anyone on this machine may look, as at /metrics. There is no account, and so no default password.
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION: "true"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/orchestrator.json
      # Grafana would otherwise contact its makers.
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES: "false"
      GF_NEWS_NEWS_FEED_ENABLED: "false"
      GF_PLUGINS_PREINSTALL_DISABLED: "true"
      GF_PLUGINS_PUBLIC_KEY_RETRIEVAL_DISABLED: "true"
      GF_SECURITY_DISABLE_GRAVATAR: "true"
    ports:
      - 127.0.0.1:3000:3000
    volumes:
      - ./grafana/provisioning:/etc/grafana/provisioning:ro
      - ./grafana/dashboards:/etc/grafana/dashboards:ro

volumes:
  home:
  secrets:
  prometheus:

apiVersion: 1
providers:
  - {name: orchestrator, type: file, options: {path: /etc/grafana/dashboards}}

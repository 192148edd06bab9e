groups:
  - name: orchestrator
    rules:
      - alert: OrchestratorDown
        expr: up{job="orchestrator"} == 0 or orchestrator_ready == 0
        for: 5m
        labels: {severity: critical}
        annotations: {summary: "The daemon does not answer, or cannot start Ray."}

      # The last value stands in while the daemon is down, which is when batches are missed.
      - alert: OrchestratorNightlyMissed
        expr: >-
          time() - (
            orchestrator_schedule_due_timestamp_seconds
            or last_over_time(orchestrator_schedule_due_timestamp_seconds[2d]) and on (instance) up == 0
          ) > 3600
        labels: {severity: critical}
        annotations: {summary: "The batch {{ $labels.schedule }} is over an hour late."}

      - alert: OrchestratorNightlyFailed
        expr: orchestrator_schedule_last_failed == 1
        labels: {severity: critical}
        annotations: {summary: "The last batch of {{ $labels.schedule }} failed."}

      - alert: OrchestratorNightlyDrifted
        expr: orchestrator_schedule_last_drifts > 0
        labels: {severity: info}
        annotations: {summary: "Figures of {{ $labels.schedule }} moved since the batch before."}

      - alert: OrchestratorRunStalled
        expr: time() - orchestrator_progress_timestamp_seconds > 1800
        labels: {severity: warning}
        annotations: {summary: "Runs are under way, but none has moved for half an hour."}

      - alert: OrchestratorRunUnhealthy
        expr: increase(orchestrator_runs_ended_total{state="unhealthy"}[12h]) > 0
        labels: {severity: warning}
        annotations: {summary: "A run of the last 12 hours locked up or lost vehicles."}

      - alert: OrchestratorDiskLow
        expr: orchestrator_disk_free_bytes < 5e9 or orchestrator_disk_free_bytes / orchestrator_disk_size_bytes < 0.05
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "The home's disk has under 5 GB or 5% free."}

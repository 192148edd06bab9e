# promtool test rules alerts.test.yml
rule_files: [alerts.yml]

tests:
  - name: a restart is no outage
    interval: 1m
    input_series:
      - {series: 'up{job="orchestrator"}', values: 1 0 0 1 0x10}
    alert_rule_test:
      - {alertname: OrchestratorDown, eval_time: 6m, exp_alerts: []}
      - alertname: OrchestratorDown
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: critical, job: orchestrator}
            exp_annotations: {summary: "The daemon does not answer, or cannot start Ray."}

  - name: a batch is missed while the daemon is down, and not because its schedule was removed
    interval: 1m
    input_series:
      - {series: 'orchestrator_schedule_due_timestamp_seconds{schedule="nightly", instance="a"}', values: 3600x10 stale}
      - {series: 'up{instance="a"}', values: 1x10 0x200}
      - {series: 'orchestrator_schedule_due_timestamp_seconds{schedule="removed", instance="b"}', values: 3600x10 stale}
      - {series: 'up{instance="b"}', values: 1x210}
    alert_rule_test:
      - {alertname: OrchestratorNightlyMissed, eval_time: 110m, exp_alerts: []}
      - alertname: OrchestratorNightlyMissed
        eval_time: 130m
        exp_alerts:
          - exp_labels: {severity: critical, schedule: nightly, instance: a}
            exp_annotations: {summary: "The batch nightly is over an hour late."}

  - name: a batch is held up by the one before
    interval: 1m
    input_series:
      - {series: 'orchestrator_schedule_due_timestamp_seconds{schedule="nightly"}', values: 600x100}
    alert_rule_test:
      - {alertname: OrchestratorNightlyMissed, eval_time: 60m, exp_alerts: []}
      - alertname: OrchestratorNightlyMissed
        eval_time: 80m
        exp_alerts:
          - exp_labels: {severity: critical, schedule: nightly}
            exp_annotations: {summary: "The batch nightly is over an hour late."}

  - name: a batch fails
    interval: 1m
    input_series:
      - {series: 'orchestrator_schedule_last_failed{schedule="nightly"}', values: 0 0 1}
    alert_rule_test:
      - {alertname: OrchestratorNightlyFailed, eval_time: 1m, exp_alerts: []}
      - alertname: OrchestratorNightlyFailed
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: critical, schedule: nightly}
            exp_annotations: {summary: "The last batch of nightly failed."}

  - name: a batch drifts
    interval: 1m
    input_series:
      - {series: 'orchestrator_schedule_last_drifts{schedule="nightly"}', values: 0 0 3}
    alert_rule_test:
      - {alertname: OrchestratorNightlyDrifted, eval_time: 1m, exp_alerts: []}
      - alertname: OrchestratorNightlyDrifted
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: info, schedule: nightly}
            exp_annotations: {summary: "Figures of nightly moved since the batch before."}

  - name: a run moves for an hour, and then stands
    interval: 1m
    input_series:
      - {series: 'orchestrator_progress_timestamp_seconds', values: 0+60x60 3600x60}
    alert_rule_test:
      - {alertname: OrchestratorRunStalled, eval_time: 80m, exp_alerts: []}
      - alertname: OrchestratorRunStalled
        eval_time: 100m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "Runs are under way, but none has moved for half an hour."}

  - name: only a new unhealthy run counts
    interval: 1m
    input_series:
      - {series: 'orchestrator_runs_ended_total{state="unhealthy"}', values: 4x10 5x10}
    alert_rule_test:
      - {alertname: OrchestratorRunUnhealthy, eval_time: 9m, exp_alerts: []}
      - alertname: OrchestratorRunUnhealthy
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, state: unhealthy}
            exp_annotations: {summary: "A run of the last 12 hours locked up or lost vehicles."}

  - name: the disk fills up
    interval: 1m
    input_series:
      - {series: 'orchestrator_disk_free_bytes', values: 500000000000x10 40000000000x10}
      - {series: 'orchestrator_disk_size_bytes', values: 1000000000000x21}
    alert_rule_test:
      - {alertname: OrchestratorDiskLow, eval_time: 12m, exp_alerts: []}
      - alertname: OrchestratorDiskLow
        eval_time: 18m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "The home's disk has under 5 GB or 5% free."}

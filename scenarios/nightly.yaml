# For `orchestrator serve --schedules scenarios/nightly.yaml`, or `orchestrator batch scenarios/nightly.yaml` from cron.
# The cities are schematic, and the Brussels counts are generated.
schedules:
  nightly:
    cron: 30 1 * * *
    timezone: Europe/Brussels
    scenarios: [brussels_simfree.yaml, brussels_simbased.yaml, namur_sweep.yaml]
    set:
      - seed=${date:%Y%m%d}
    priority: -1
    keep: 30

# The schematic Namur at three demand levels, each with three two-peaked days.
extends: namur_100k.yaml
name: namur_sweep
sweep:
  demand.vehicles: [50000, 100000, 150000]
  demand.pattern: [balanced, morning_heavy, evening_heavy]

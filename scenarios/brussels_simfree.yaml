# A weekday in a schematic Brussels, fitted to 369 sensors without SUMO in the loop.
# The counts are simulated from a hidden demand that is unlike this scenario's prior. They are not measurements.
name: brussels_simfree
seed: 1
replications: 2
network: {builtin: brussels}
demand: {vehicles: 100000}
simulation: {mode: meso, begin: 0, end: 86400, interval: 3600}
sensors: {file: brussels/generated_sensors.csv}
counts: {file: brussels/generated_counts.csv, generated: true}
calibration: {strategy: simfree, holdout: 0.2}

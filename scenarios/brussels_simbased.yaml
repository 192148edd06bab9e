# The same Brussels and the same generated counts, fitted with SUMO in the loop.
extends: brussels_simfree.yaml
name: brussels_simbased
calibration: {strategy: simbased}

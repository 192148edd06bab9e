# The same schematic Namur on a quiet day.
extends: namur_100k.yaml
name: namur_50k
demand: {vehicles: 50000}

# The same schematic Namur on a busy day.
extends: namur_100k.yaml
name: namur_150k
demand: {vehicles: 150000}

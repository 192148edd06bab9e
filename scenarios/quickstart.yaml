# The whole flow in small: a tenth of Namur's traffic, and a WGAN that trains only briefly.
extends: namur_100k.yaml
name: quickstart
population: {training_steps: 100}
demand: {vehicles: 10000}
sensors: {sample: 50}

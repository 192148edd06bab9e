# A weekday of 100,000 car trips in a schematic Namur, with people learnt from a generated survey.
name: namur_100k
seed: 1
replications: 2
network: {builtin: namur}
population: {model: wgan}
demand: {vehicles: 100000, pattern: balanced}
simulation: {mode: meso, begin: 0, end: 86400, interval: 3600}
sensors: {sample: 200}
matching: {method: optimal, hops: [1, 5], alpha: 0.2, metric: occupancy, epsilon: 0}

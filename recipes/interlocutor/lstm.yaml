# The best model of Hmamouche et al. (2022). The other recipes here are overrides of it.
task: interlocutor
description: Whether a person talks to a human or a machine, from their own words
output: runs/interlocutor-lstm
data:
  manifest: data/convers.jsonl
model: {kind: lstm}
train:
  steps: 300
  batch_size: 32
  learning_rate: 0.005
  weight_decay: 0.1
  validate_every: 300

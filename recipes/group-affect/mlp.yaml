# The MLP on handcrafted features of Raj Prabhu et al. (2024). It has not been run on MeMo.
task: group-affect
description: A group's arousal and valence, from aggregates of its members and their synchrony
output: runs/group-mlp
data:
  manifest: data/groups.jsonl
model: {inputs: combined}
train:
  steps: 600
  batch_size: 64
  learning_rate: 0.002
  weight_decay: 0.1
  validate_every: 50

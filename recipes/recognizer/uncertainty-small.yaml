# The Bayesian head and the t-distribution loss on CREMA-D's listeners, with a rating for each clip.
task: recognizer
description: Ratings with their deviations, by a Bayesian head on whisper-base
output: runs/uncertainty-small
data:
  manifest: data/crema-d.jsonl
  balance: 0
model:
  encoder: {name: openai/whisper-base, layers: [0, 1, 2, 3], window_seconds: 5}
  weigh_layers: true
  hidden: 64
  uncertainty: bayesian
loss: {deviations: student}
augmented_copies: 0
train:
  steps: 600
  batch_size: 48
  learning_rate: 0.002
  weight_decay: 0.05
  validate_every: 300

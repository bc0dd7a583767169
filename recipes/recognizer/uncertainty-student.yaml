# The label uncertainty paper's t-LU: a Bayesian head on the waveform, rated every 40 ms.
# It has not been run on that corpus.
task: recognizer
description: Time-continuous ratings with their deviations, from the waveform
output: runs/uncertainty-student
data:
  manifest: data/msp-conversation.jsonl
  balance: 0
model:
  features: waveform
  head: lstm
  hidden: 256
  dropout: 0.5
  continuous: true
  uncertainty: bayesian
loss: {deviations: student, weights: [1, 1, 1]}
augmented_copies: 0
segment_seconds: 12
train:
  steps: 20000
  batch_size: 25
  learning_rate: 0.0001
  validate_every: 500
  workers: 8

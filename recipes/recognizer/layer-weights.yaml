# Which of HuBERT's layers tell arousal; `loss.weights=[0.001,1,0]` asks for valence instead.
# `emoconv explain` plots the result. It has not been run on that checkpoint or corpus.
task: recognizer
description: Arousal from a learned mix of frozen HuBERT layers
output: runs/layer-weights
data:
  manifest: data/msp-podcast.jsonl
  balance: 0
model:
  encoder: {name: facebook/hubert-base-ls960, layers: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12]}
  weigh_layers: true
  head: mean-max
  hidden: 768
  dropout: 0.1
loss: {weights: [1, 0, 0]}
categories: false
augmented_copies: 0
segment_seconds: 12
select_by: all
train:
  steps: 20000
  batch_size: 16
  validate_every: 2000
  workers: 8

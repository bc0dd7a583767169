# The audio and text paper's distilled model, fine-tuned. It has not been run on these two
# checkpoints or on that corpus.
task: recognizer
description: Arousal, valence and dominance from DistilHuBERT and TinyBERT
output: runs/audio-text
data:
  manifest: data/msp-podcast.jsonl
  balance: 0
model:
  encoder: {name: ntu-spml/distilhubert, layers: [2], window_seconds: 12}
  fine_tune: true
  text: {name: huawei-noah/TinyBERT_General_4L_312D, fine_tune: true}
  head: mean-max
  hidden: 768
  dropout: 0.1
loss: {weights: [1, 1, 1]}
categories: false
augmented_copies: 0
segment_seconds: 12
select_by: all
train:
  steps: 40000
  batch_size: 16
  learning_rate: 0.00001
  weight_decay: 0
  validate_every: 2000
  workers: 4

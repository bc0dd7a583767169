# The bundled `emotion-small`, which needs no encoder: the default converter rates its sources by it.
task: recognizer
description: Ratings and categories from plain acoustics, distilled; fast, and needs no download
output: runs/emotion-small
data:
  manifest: [data/crema-d.jsonl, data/emodb.jsonl, data/librispeech.jsonl]
  corpus_weights: {emodb: 3}
  balance: 0.3
teacher: runs/emotion-linear  # from linear.yaml
teacher_share: 0.6
model:
  features: acoustic
  head: convnext
  hidden: 128
  leanings: {neutral: 0.3, sadness: -1.0}  # or quiet talk passes for sad
categories: [anger, disgust, fear, happiness, neutral, sadness]
category_weight: 0.5
oversampling: 0.7
augmentations: [scrambling, drying, speed, distance, reverberation, colour, noise, gain, codec, telephone]
augmented_copies: 2
emotion_weights: {sadness: 0.5, neutral: 0.5}
segment_seconds: 3
train:
  steps: 3600
  batch_size: 48
  learning_rate: 0.002
  weight_decay: 0.1
  validate_every: 1200
  precision: bf16

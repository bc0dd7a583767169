# The bundled `emotion-whisper`: the default of `emoconv recognize`.
task: recognizer
description: Ratings with deviations, and categories, from whisper-small; the default recognizer
output: runs/emotion-whisper
data:
  manifest: [data/crema-d.jsonl, data/emodb.jsonl]
  corpus_weights: {emodb: 1.5}
  balance: 0.4
model:
  # Deep layers tell the categories best, and shallow ones carry ratings over to unknown sentences.
  encoder: {name: openai/whisper-small, layers: [2, 4, 6, 7], window_seconds: 5}
  uncertainty: predicted
loss: {deviations: student, deviation_weight: 0.1, label_smoothing: 0.1}
category_weight: 0.6
oversampling: 1
# CREMA-D's one noisy room makes a clean recording pass for a loud voice, unless some are dried.
augmentations: [drying, speed, reverberation, colour, noise, gain, codec]
augmented_copies: 1
learn_from_dev: true
train:
  steps: 2000
  batch_size: 48
  learning_rate: 0.0015
  weight_decay: 0.05
  validate_every: 500

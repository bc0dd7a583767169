# The bundled `emotion-whisper`: the default of `emoconv recognize`.
task: recognizer
description: Ratings with their deviations, and categories, from whisper-base; the default recognizer
output: runs/emotion-whisper
data:
  manifest: [data/crema-d.jsonl, data/emodb.jsonl]
  corpus_weights: {emodb: 2}
  balance: 0.7
model:
  # A head on layer 4 follows the words, and shrinks the ratings of unknown sentences.
  encoder: {name: openai/whisper-base, layers: [0, 1, 2, 3], window_seconds: 5}
  uncertainty: predicted
loss: {deviations: student, deviation_weight: 0.1, label_smoothing: 0.1}
category_weight: 1
oversampling: 1
# CREMA-D's one noisy room makes a clean recording pass for a loud voice, unless some are dried.
augmentations: [drying, speed, reverberation, colour, noise, gain, codec]
augmented_copies: 2
select_by: all
train:
  steps: 1800
  batch_size: 48
  learning_rate: 0.0015
  weight_decay: 0.05
  validate_every: 600

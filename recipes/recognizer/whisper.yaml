# The bundled `arousal-whisper`: the recognizer that steers the bundled converters.
task: recognizer
description: Arousal, valence, dominance and category from whisper-base; steers the converters
output: runs/arousal-whisper
data:
  manifest: [data/crema-d.jsonl, data/emodb.jsonl]
  corpus_weights: {emodb: 2}
  balance: 0.4
model:
  # Windows as short as the training clips, because Whisper's frames carry their position.
  encoder: {name: openai/whisper-base, layers: [1, 2, 3, 4], window_seconds: 5}
augmented_copies: 2
train:
  steps: 2000
  batch_size: 48
  learning_rate: 0.0015
  weight_decay: 0.05
  validate_every: 250

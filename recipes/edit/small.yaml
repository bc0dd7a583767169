# The bundled `edit`, from the open corpora.
task: edit
description: Changes the intonation, rhythm and spectral envelope of the real recording; the default
output: runs/edit
data:
  manifest: [data/crema-d.jsonl, data/emodb.jsonl, data/librispeech.jsonl]
  corpus_weights: {emodb: 10, librispeech: 2}
  balance: 0.3
emotions: [anger, boredom, disgust, fear, happiness, neutral, sadness]
model:
  # Chosen on development speakers.
  strengths: {pitch: 1.0, accents: 2.4, timing: 0.4, slowing: 1.2, valence: 2.0, emotions: 1.25}
  levels: {sadness: 2.1}
train:
  steps: 1750
  batch_size: 10
  learning_rate: 0.004
  validate_every: 250

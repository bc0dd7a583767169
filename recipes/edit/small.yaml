# The bundled `edit`, from the open corpora.
task: edit
description: Changes the pitch, timing and spectral envelope of the real recording; the default
output: runs/edit
data:
  manifest: [data/crema-d.jsonl, data/emodb.jsonl, data/librispeech.jsonl]
  corpus_weights: {emodb: 6, librispeech: 4}
  balance: 0.3
model:
  sizes: {units: 48, speaker: 8, arousal: 8, hidden: 64}
prosody:
  least_quickening: 0.03
train:
  steps: 2000
  batch_size: 32
  learning_rate: 0.002
  validate_every: 200

# The bundled `prominence`. For your own words, give `data.manifest=` and `words=`.
task: prominence
description: How far each word stands out, from its syllables' pitch, loudness and length
output: runs/prominence
data:
  manifest: data/librispeech.jsonl
words: corpora/focus/prominence.csv
questions: 12
train:
  steps: 1200
  batch_size: 32
  learning_rate: 0.004
  weight_decay: 0.1
  validate_every: 200

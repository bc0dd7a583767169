# The bundled `vocoder-small`, from the open corpora, built to learn on a CPU.
task: vocoder
description: Makes speech of a mel spectrogram and its pitch, for diffusion-small
output: runs/vocoder-small
data:
  manifest: [data/crema-d.jsonl, data/emodb.jsonl, data/librispeech.jsonl]
  corpus_weights: {emodb: 8, librispeech: 9}
model:
  generator: {kind: source-filter, width: 160, layers: 4, bands: 80, harmonics_hz: 3600, sharpening: 0.3}
losses: {brief_mel: 30}
discriminators: {narrowing: 16}
warm_up: {length: 22, batch_size: 12, learning_rate: 0.003}
train:
  steps: 100
  batch_size: 6
  learning_rate: 0.0003
  betas: [0.8, 0.99]
  largest_gradient_norm: 100
  validate_every: 1100

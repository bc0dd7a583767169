# The bundled `diffusion-small`, from the open corpora, built to learn on a CPU.
task: diffusion
description: Renders the difference between two small EmoConv-Diff samples onto the real recording
output: runs/diffusion-small
data:
  manifest: [data/crema-d.jsonl, data/emodb.jsonl, data/librispeech.jsonl]
  corpus_weights: {emodb: 6, librispeech: 5}
  balance: 0.4
recognizer: arousal-whisper
model:
  units: {name: openai/whisper-base, layer: 4, clusters: 500, window_seconds: 5, centred: true}
  soft_units: 24
  speaker: {name: openai/whisper-base, layer: 0}
  sizes: {units: 32, speaker: 8, arousal: 8, hidden: 48}
  prior: {width: 128, layers: 4, harmonics: true}
  conditions: {speaker: 16, emotion: 16}
  unet: {layout: sequence, width: 128, multipliers: [1, 1], attention: 8}
  pitch: true
  timing: relative
  matches_timbre: true
  # Unstraightened, level 1 is sadder than level 2 but no calmer.
  sampling: {sampler: fast, steps: 3, guidance: 6, temperature: 0.5, straightening: 1}
  # The kind `source-filter` generates the speech anew, and loses a fifth of the words.
  output: {kind: difference, model: vocoder-small, shares: {pitch: 1.0}}
segment_seconds: 1.26
prosody: {least_quickening: 0.03}
dev_segments: 192
train:
  steps: 5000
  batch_size: 16
  learning_rate: 0.002
  betas: [0.9, 0.99]
  average: 0.995
  largest_gradient_norm: 5
  validate_every: 500

# The bundled `diffusion-small`, from the open corpora, built to learn on a CPU.
task: diffusion
description: Renders the difference between two small EmoConv-Diff samples onto the real recording
output: runs/diffusion-small
data:
  manifest: [data/crema-d.jsonl, data/emodb.jsonl, data/librispeech.jsonl]
  corpus_weights: {emodb: 9, librispeech: 10}
  balance: 0.3
recognizer: arousal-whisper
model:
  units: {name: openai/whisper-base, layer: 4, clusters: 500, window_seconds: 5, centred: true}
  soft_units: 64
  speaker: {name: openai/whisper-base, layer: 0}
  sizes: {units: 48, speaker: 8, arousal: 8, hidden: 64}
  prior: {width: 192, layers: 8, harmonics: true}
  conditions: {speaker: 16, emotion: 16}
  unet: {layout: sequence, width: 128, multipliers: [1, 1], attention: 8}
  pitch: true
  timing: relative
  matches_timbre: true
  # Unstraightened, level 1 is sadder than level 2 but no calmer. The bundled model learned with
  # this guidance, and converts with 2, which reaches less far and sounds more natural.
  sampling: {sampler: fast, steps: 3, guidance: 3, temperature: 0.5, straightening: 1}
  output: {kind: source-filter, model: vocoder-small, shares: {pitch: 1.0}}
segment_seconds: 1.26
prosody: {least_quickening: 0.03, other_voice_share: 0.7}
losses: {encoder: 4, conversion: 0.28, movement: 7, distortion: 2}
encoder: {name: openai/whisper-base, layers: [1, 2, 3, 4]}
warm_up: {length: 2, batch_size: 16, learning_rate: 0.003}
dev_segments: 96
train:
  steps: 4500
  batch_size: 8
  optimizer: muon
  learning_rate: 0.0015
  betas: [0.9, 0.99]
  weight_decay: 0.03
  largest_gradient_norm: 5
  validate_every: 1000
  precision: bf16

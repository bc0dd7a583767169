# The bundled `hifigan-small`, from the open corpora, built to learn on a CPU.
task: hifigan
description: Rebuilds the speech from content units with a small source-filter generator
output: runs/hifigan-small
data:
  manifest: [data/crema-d.jsonl, data/emodb.jsonl, data/librispeech.jsonl]
  # Twelve acted sentences are too few to learn words from.
  corpus_weights: {emodb: 9, librispeech: 10}
  balance: 0.3
recognizer: arousal-whisper
model:
  # Whisper's units keep more of the words where there are more than the papers' 100.
  units: {name: openai/whisper-base, layer: 4, clusters: 500, window_seconds: 5, centred: true}
  speaker: {name: openai/whisper-base, layer: 0}
  inputs: {units: 128, speaker: 32, arousal: 32}
  generator: {kind: source-filter, width: 224, layers: 8, bands: 64, harmonics_hz: 3600, sharpening: 0.8}
  soft_units: 64
  shares: {pitch: 1.0}
  timing: relative
  matches_timbre: true
  sizes: {units: 48, speaker: 8, arousal: 8, hidden: 64}
segment_seconds: 1.28
# Discriminators double the time of a step, and made this generator no more natural.
losses:
  adversarial: 0
  features: 0
  brief_mel: 20
  recognizer: 0
  encoder: 60
  conversion: 1.5
  movement: 80
  distortion: 30
encoder: {name: openai/whisper-base, layers: [1, 2, 3, 4]}
prosody: {duration_weight: 2, least_quickening: 0.03, other_voice_share: 0.7}
discriminators: {narrowing: 16}
warm_up: {length: 4, batch_size: 8, learning_rate: 0.003}
dev_segments: 96
train:
  steps: 2200
  batch_size: 8
  optimizer: muon
  learning_rate: 0.001
  betas: [0.8, 0.99]
  weight_decay: 0.03
  largest_gradient_norm: 100
  validate_every: 1100
  precision: bf16

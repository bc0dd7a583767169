# The papers' method at a size that learns in minutes on a CPU, for the tables in `tables/small/`.
# It has their hard units, predicted durations and recognizer loss, but the source-filter generator.
task: hifigan
description: A small HiFi-GAN resynthesis for ablations
output: runs/hifigan-ablation
data:
  manifest: [data/crema-d.jsonl, data/emodb.jsonl, data/librispeech.jsonl]
  corpus_weights: {emodb: 9, librispeech: 10}
  balance: 0.3
recognizer: arousal-whisper
model:
  units: {name: openai/whisper-base, layer: 4, clusters: 500, window_seconds: 5, centred: true}
  speaker: {name: openai/whisper-base, layer: 0}
  inputs: {units: 96, speaker: 32, arousal: 32}
  generator: {kind: source-filter, width: 128, layers: 4, bands: 64, harmonics_hz: 3600, sharpening: 0.5}
  shares: {pitch: 1.0}
  sizes: {units: 48, speaker: 8, arousal: 8, hidden: 64}
segment_seconds: 1.28
losses: {adversarial: 0, features: 0, mel: 45, recognizer: 1}
prosody: {duration_loss: gaussian, duration_weight: 2, other_voice_share: 0.7}
discriminators: {narrowing: 16}
warm_up: {length: 7, batch_size: 8, learning_rate: 0.004}
dev_segments: 32
train:
  steps: 200
  batch_size: 8
  optimizer: muon
  learning_rate: 0.001
  betas: [0.8, 0.99]
  largest_gradient_norm: 100
  validate_every: 1400
  precision: bf16

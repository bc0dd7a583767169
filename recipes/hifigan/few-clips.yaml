# A narrow copy of the papers' generator, to show that it learns to speak: evaluation/few_clips.py.
base: msp-podcast.yaml
description: The papers' generator, fitted to a few clips
output: runs/hifigan-few-clips
recognizer: arousal-whisper
model:
  units: {name: openai/whisper-base, layer: 4, clusters: 200, window_seconds: 5, centred: true}
  speaker: {name: openai/whisper-base, layer: 0}
  inputs: {units: 64, speaker: 4, arousal: 4}
  generator: {channels: 128, residual_kernels: [3, 7], dilations: [1, 3]}
  sizes: {units: 16, speaker: 4, arousal: 4, hidden: 32}
segment_seconds: 0.4
discriminators: {narrowing: 16}
warm_up: {length: 24, batch_size: 4, learning_rate: 0.003}
train: {steps: 150, batch_size: 4, decay: null, largest_gradient_norm: 100, validate_every: 300, workers: 0}

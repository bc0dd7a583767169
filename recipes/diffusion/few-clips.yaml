# A narrow copy of the paper's U-Net, to show that it learns to speak: evaluation/few_clips.py.
base: msp-podcast.yaml
description: The paper's U-Net, fitted to a few clips
output: runs/diffusion-few-clips
recognizer: arousal-whisper
model:
  units: {name: openai/whisper-base, layer: 4, clusters: 200, window_seconds: 5, centred: true}
  speaker: {name: openai/whisper-base, layer: 0}
  sizes: {units: 16, speaker: 4, arousal: 4, hidden: 32}
  prior: {width: 96, layers: 3}
  conditions: {speaker: 4, emotion: 4}
  unet: {width: 16, multipliers: [1, 2, 2], attention: 4}
  sampling: {guidance: 1, temperature: 0.7}
  output: {kind: griffin-lim}
segment_seconds: 0.76
train: {steps: 1500, batch_size: 4, learning_rate: 0.004, decay: null, average: 0.99, validate_every: 500, workers: 0}

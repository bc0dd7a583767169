# Full size, with the papers' encoders, for a GPU. It has not been run on MSP-Podcast.
task: edit
description: An edit converter trained on MSP-Podcast
output: runs/edit-msp-podcast
data:
  manifest: data/msp-podcast.jsonl
# `recognizer=runs/arousal-msp-podcast` steers with one from recipes/recognizer/msp-podcast.yaml.
recognizer: arousal-whisper
model:
  units: {name: facebook/hubert-base-ls960, layer: 6, clusters: 100}
  speaker: {name: microsoft/wavlm-base-plus-sv}
  filter: {hidden: 192}
filter:
  batch_size: 32
  segment_seconds: 3
  dev_conversions: 512
train:
  steps: 20000
  batch_size: 64
  validate_every: 1000
  workers: 8

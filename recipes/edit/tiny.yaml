# For tests and for trying a manifest out: it trains in seconds and learns next to nothing.
task: edit
description: A barely trained edit converter
output: runs/edit-tiny
data:
  manifest: data/emodb.jsonl
model:
  units: {name: openai/whisper-base, layer: 1, clusters: 8}
  speaker: {name: openai/whisper-base, layer: 0}
  sizes: {units: 8, speaker: 4, arousal: 4, hidden: 8}
  filter: {hidden: 8, content: 4}
  tones: {valence: true, emotions: [angry, sad]}
filter:
  batch_size: 2
  segment_seconds: 0.6
  dev_conversions: 2
train:
  steps: 4
  batch_size: 4
  validate_every: 2

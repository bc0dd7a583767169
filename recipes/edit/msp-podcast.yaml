# For a GPU. It has not been run on MSP-Podcast, which has no sentence twice.
task: edit
description: An edit converter trained on MSP-Podcast
output: runs/edit-msp-podcast
data:
  manifest: data/msp-podcast.jsonl
# `steering=runs/arousal-msp-podcast` takes one from recipes/recognizer/msp-podcast.yaml.
model:
  envelope: {hidden: 192}
segment_seconds: 3
dev_segments: 512
train:
  steps: 20000
  batch_size: 32
  validate_every: 1000
  workers: 8

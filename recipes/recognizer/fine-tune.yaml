# The default recognizer on your own corpus, which may have new emotions, and categories alone:
#   emoconv train recipes/recognizer/fine-tune.yaml data.manifest=data/mine.jsonl
task: recognizer
description: A fine-tuned recognizer
output: runs/recognizer-fine-tuned
init: emotion-whisper
data:
  manifest: data/mine.jsonl
  balance: 0
loss: {label_smoothing: 0.1}
category_weight: 1
oversampling: 1
augmentations: [speed, colour, noise, gain, reverberation]
select_by: all
train:
  steps: 200
  batch_size: 32
  learning_rate: 0.0005
  weight_decay: 0.05
  validate_every: 50

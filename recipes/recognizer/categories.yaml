# The thesis's comparison: try `model.features=egemaps`, and `model.head=mlp` or `transformer`.
task: recognizer
description: Categories, ratings and classes of arousal from the mel spectrogram
output: runs/categories
data:
  manifest: data/crema-d.jsonl
  balance: 0
model:
  features: mel
  head: cnn
  hidden: 64
  classes: {arousal: [3.5, 4.5]}
category_weight: 1
oversampling: 1
augmented_copies: 0
select_by: all
train:
  steps: 1000
  batch_size: 48
  learning_rate: 0.002
  weight_decay: 0.05
  validate_every: 250

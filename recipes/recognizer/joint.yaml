# The thesis's small network for categories and all three dimensions at once.
base: categories.yaml
description: Categories, ratings and their classes from one small convolutional network
output: runs/joint
model:
  head: joint
  classes: {arousal: [4], valence: [3.3, 4.2], dominance: [4]}

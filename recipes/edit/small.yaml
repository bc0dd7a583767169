# The bundled `edit`, from the open corpora.
task: edit
description: Changes the intonation, rhythm and spectral envelope of the real recording; the default
output: runs/edit
data:
  manifest: [data/crema-d.jsonl, data/emodb.jsonl, data/librispeech.jsonl]
  corpus_weights: {emodb: 8, librispeech: 5}
  balance: 0.2
emotions: [anger, boredom, disgust, fear, happiness, neutral, sadness]
model:
  envelope: {hidden: 192, dilations: [1, 2, 4, 1], cosines: 28, two_sided: true}
  # `calibrate.py` then fits the scale, the movement, the lowering and what happiness takes.
  strengths:
    pitch: 1.0
    accents: 2.4
    timing: 0.25
    slowing: 0.7
    valence: 2.6
    calming: 0.9
    exciting: 0.8  # at 1, level 7 is heard 0.1 higher and costs 0.1 more of Distill-MOS
  # Chosen so that the judge hears each emotion, at about the level of real takes where it can.
  levels: {anger: 5.4, happiness: 4.7, sadness: 2.6}
  # The judge hears fear as happiness, and disgust only in CREMA-D. It does not know boredom.
  withheld: [boredom, disgust, fear]
train:
  steps: 12000
  batch_size: 8
  learning_rate: 0.001  # at 0.003 the filter collapses to one equalizer curve
  average: 0.997
  validate_every: 750
  precision: bf16

# The bundled `edit`, from the open corpora.
task: edit
description: Changes the pitch, timing and spectral envelope of the real recording; the default
output: runs/edit
data:
  manifest: [data/crema-d.jsonl, data/emodb.jsonl, data/librispeech.jsonl]
  corpus_weights: {emodb: 6, librispeech: 4}
  balance: 0.3
recognizer: arousal-whisper
model:
  # Below layer 4, Whisper's frames cluster by their position and not by their sound.
  units: {name: openai/whisper-base, layer: 4, clusters: 100, window_seconds: 5, centred: true}
  speaker: {name: openai/whisper-base, layer: 0}
  sizes: {units: 48, speaker: 8, arousal: 8, hidden: 64}
  filter: {hidden: 128, dilations: [1, 2, 4, 8], content: 48, context: true}
  tones: {valence: true, emotions: [angry, happy, sad, fearful, neutral]}
  strengths: {calming: 1.2, exciting: 1.05}
prosody:
  least_quickening: 0.03
filter:
  size_weight: 0.012
  flutter_weight: 0.18
  ripple_weight: 0.03
  timbre_weight: 0.008
  content_weight: 18
  loudness_share: 0.45
  overshoot: 1.8
  heads: 2 # deeper ones move other recognizers less
train:
  steps: 2000
  batch_size: 32
  learning_rate: 0.002
  validate_every: 200

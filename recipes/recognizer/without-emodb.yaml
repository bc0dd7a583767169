# The default's recipe without EmoDB, to score it on a corpus and a language that it never met.
base: default.yaml
description: The default recognizer's design, trained without EmoDB
output: runs/without-emodb
data: {manifest: [data/crema-d.jsonl, data/librispeech.jsonl]}

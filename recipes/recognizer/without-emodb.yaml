# The default's recipe on CREMA-D alone, to score it on a corpus and a language that it never met.
base: default.yaml
description: The default recognizer's design, trained without EmoDB
output: runs/without-emodb
data: {manifest: data/crema-d.jsonl}

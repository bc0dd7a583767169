base: lstm.yaml
output: runs/interlocutor-forest
model: {kind: forest}

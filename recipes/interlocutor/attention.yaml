base: lstm.yaml
output: runs/interlocutor-attention
model: {kind: attention}

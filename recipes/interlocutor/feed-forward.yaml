base: lstm.yaml
output: runs/interlocutor-feed-forward
model: {kind: feed-forward}
train: {learning_rate: 0.001}

base: lstm.yaml
output: runs/interlocutor-cnn
model: {kind: cnn}
train: {learning_rate: 0.001}

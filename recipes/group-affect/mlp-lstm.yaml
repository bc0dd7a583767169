base: mlp.yaml
output: runs/group-mlp-lstm
model: {lstm: true}
train: {batch_size: 16}

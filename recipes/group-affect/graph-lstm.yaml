base: graph.yaml
output: runs/group-graph-lstm
model: {lstm: true}
train: {batch_size: 16}

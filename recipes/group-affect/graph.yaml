base: mlp.yaml
description: A group's arousal and valence, by graph attention among its members
output: runs/group-graph
model: {inputs: graph}

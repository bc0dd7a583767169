# The end-to-end baseline: the mean alone.
base: uncertainty-student.yaml
description: Time-continuous ratings from the waveform
output: runs/uncertainty-none
model: {uncertainty: none}
loss: {deviations: none}

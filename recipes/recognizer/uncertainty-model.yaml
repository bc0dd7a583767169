# MU: the Bayesian head never sees the listeners' deviation.
base: uncertainty-student.yaml
output: runs/uncertainty-model
loss: {deviations: none}

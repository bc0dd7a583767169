# MTL PU: the deviation is one more output, with a CCC loss of its own.
base: uncertainty-student.yaml
output: runs/uncertainty-multi-task
model: {uncertainty: predicted}
loss: {deviations: ccc}

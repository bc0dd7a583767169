# MU+LU: the listeners' ratings taken for a Gaussian.
base: uncertainty-student.yaml
output: runs/uncertainty-gaussian
loss: {deviations: gaussian}

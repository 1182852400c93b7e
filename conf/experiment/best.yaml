# @package _global_
# About 20 minutes on two cores. It needs 6 GB of memory and 2 GB of disk.
frames: 240000
# A camera cannot tell a push from a corner that has just ended, and so many frames hold enough
# recoveries with gentler ones.
noise:
  lateral_mps2: 0.22
  spread: 3.0
data:
  batch_size: 128
  cache_gb: 3.5
  validation_share: 0.02
optimizer:
  smooth_l1_beta: 0.03
trainer:
  max_epochs: 18
  patience: 18 # the learning rate's last fall does the most

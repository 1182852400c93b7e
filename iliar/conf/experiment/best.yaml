# @package _global_
# The most that fits well within half an hour on two cores. It needs about 6 GB of memory.
frames: 120000
data:
  batch_size: 128
  cache_gb: 3.5
  validation_share: 0.04
trainer:
  max_epochs: 16
  patience: 16 # the learning rate's last fall does the most

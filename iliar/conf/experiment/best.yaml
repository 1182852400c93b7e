# @package _global_
# The most that fits well within half an hour on two cores. It needs about 8 GB of memory.
frames: 200000
data:
  batch_size: 128
  cache_gb: 6.0
  validation_share: 0.03
trainer:
  max_epochs: 12
  patience: 12 # the learning rate's last fall does the most

# @package _global_
# The default recipe with four times the frames. It needs 4 GB of memory and 1 GB of disk.
frames: 96000
data:
  batch_size: 128
  cache_gb: 2.0
  validation_share: 0.03
trainer:
  max_epochs: 16

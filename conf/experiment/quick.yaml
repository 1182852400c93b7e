# @package _global_
# The default recipe in half the time. It is less sure of itself in fog and on roads without lines.
frames: 14000
trainer:
  max_epochs: 10

defaults:
  - default
  - _self_

max_epochs: 30
patience: 3
precision: fp32

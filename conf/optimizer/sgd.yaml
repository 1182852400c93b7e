defaults:
  - adamw
  - _self_

_target_: torch.optim.SGD
momentum: 0.9
lr: 0.02
weight_decay: 0.0001

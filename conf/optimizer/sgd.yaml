defaults:
  - adamw
  - _self_

name: sgd # with a momentum of 0.9
lr: 0.02
weight_decay: 0.0001

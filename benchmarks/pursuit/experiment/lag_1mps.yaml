# @package _global_
defaults:
  - lag_2mps
  - _self_

driving:
  cruise_mps: 1.0

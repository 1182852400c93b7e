# @package _global_
defaults:
  - lag_2mps
  - _self_

vehicle:
  latency_s: 0.0
  steering_time_constant_s: 0.0

# @package _global_
defaults:
  - lag_2mps
  - _self_

sensors:
  position_rate_hz: 1.0

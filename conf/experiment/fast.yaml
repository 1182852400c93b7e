# @package _global_
# `best` at 20 m/s. A camera sees a corner late, so the car brakes late and hard.
defaults:
  - best
  - _self_

driving:
  cruise_mps: 20.0
  max_acceleration_mps2: 6.0
  max_braking_mps2: 9.0
network:
  speed_input: true
optimizer:
  too_fast_weight: 0.35

# @package _global_
# `best` at 20 m/s. A camera sees a corner late, so the teacher brakes late and hard.
defaults:
  - best
  - _self_

driving:
  cruise_mps: 20.0
  max_acceleration_mps2: 6.0
  max_braking_mps2: 9.0
noise:
  lateral_mps2: 0.45
  spread: 2.5
network:
  speed_input: true
optimizer:
  smooth_l1_beta: 0.1
  too_fast_weight: 0.35

# @package _global_
# The same rover, turned by the speeds of its two sides.
defaults:
  - rover
  - _self_

vehicle:
  max_yaw_rate_radps: 3.0
  max_steering_rad: 1.2 # a turning radius of half its track: one side stands still

defaults:
  - default
  - _self_

crop_to_road: false
path: false
confidence: false
crop_top: 0.0
normalise: false
rescale_repeated_weights: false
target_speed: false

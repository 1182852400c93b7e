defaults:
  - default
  - _self_

crop_top: 0.0
normalise: false
rescale_repeated_weights: false
target_speed: false

defaults:
  - default
  - _self_

brightness: 0.0
contrast: 0.0
saturation: 0.0
hue: 0.0
blur_share: 0.0
mirror_share: 0.0
blocked_side_share: 0.0
warp_share: 0.0

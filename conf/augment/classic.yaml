defaults:
  - default
  - _self_

brightness: 0.2
contrast: 0.2
saturation: 0.2
hue: 0.05
blur_share: 0.3
mirror_share: 0.0
blocked_side_share: 0.0
warp_share: 0.0
fault_share: 0.0

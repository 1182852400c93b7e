# A test condition: the cameras dip under braking, roll in corners and vibrate.
defaults:
  - none
  - _self_

shake: 1.0

# A test condition: training scenes have at least 0.4 of the light.
defaults:
  - default
  - _self_

light: 0.25

# A test condition: training never sees less than 38 m.
defaults:
  - default
  - _self_

visibility_m: 30.0

# A test condition: training shadows take at most 0.6 of the light, from fewer trees.
defaults:
  - default
  - _self_

shadow: 0.8
trees_per_km: 500.0

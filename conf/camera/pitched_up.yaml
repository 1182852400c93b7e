# A test condition: training mounts are at most 2 degrees off.
defaults:
  - default
  - _self_

pitch_down_deg: 7.0

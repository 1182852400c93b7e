# A test condition: training mounts are at most 2 degrees off.
defaults:
  - default
  - _self_

pitch_error_deg: 3.0

defaults:
  - correlated
  - _self_

lateral_mps2: 0.0

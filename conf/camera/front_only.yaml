defaults:
  - default
  - _self_

names: [centre]

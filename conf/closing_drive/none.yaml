defaults:
  - default
  - _self_

circuit: null

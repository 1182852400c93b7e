# Muon for small hidden layers, and AdamW for large, pretrained and output layers.
defaults:
  - adamw
  - _self_

_target_: iliar.learning.muon.Muon

# @package _global_
# The classic recipe, kept to measure every improvement against.
defaults:
  - override /controller: mpc
  - override /noise: none
  - override /data: classic
  - override /augment: classic
  - override /model: resnet9ch
  - override /network: classic
  - override /optimizer: adam
  - override /trainer: classic

variety: 0.0

# @package _global_
# What collect, dagger and demo share.
defaults:
  - override /controller: tube_mpc

frames: 24000 # in all
episode_frames: 250 # each episode has its own start and look
variety: 1.0 # 0 keeps `scene` and `camera` as they are; 1 draws each look freely

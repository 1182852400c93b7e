# @package _global_
# What collect, dagger and demo share.
defaults:
  - override /controller: tube_mpc

frames: 24000 # in all
episode_frames: 500 # each episode is one unbroken drive
look_frames: 100 # after which the built-in simulator draws a new look
variety: 1.0 # 0 keeps `scene` and `camera` as they are; 1 draws each look freely

# @package _global_
# What collect, dagger and demo share.
defaults:
  - override /controller: tube_mpc

frames: 24000 # in all
episode_frames: 250 # each episode is one unbroken drive
look_frames: 25 # after which the built-in simulator draws a new look
variety: 1.0 # 0 keeps `scene` and `camera` as they are; at 1, half of the looks are drawn freely

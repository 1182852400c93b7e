# @package _global_
# What collect, dagger and demo share.
defaults:
  - override /controller: tube_mpc

frames: 24000 # in all
episode_frames: 150 # each episode is one unbroken drive
look_frames: 15 # after which the built-in simulator draws a new appearance
variety: 1.0 # 0 keeps `scene` and `camera` as they are; at 1, half of the appearances are drawn freely
sway_share: 0.5 # of the episodes, in which `noise` also takes the car slowly across the road

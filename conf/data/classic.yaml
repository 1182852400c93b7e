defaults:
  - default
  - _self_

keep_recoveries: false
smoothing_frames: 1
drop_straight_share: 0.8
oversample: 2
redraw_each_epoch: false
batch_size: 64

root: data # a folder of chunks, or a list of folders
exclude: [] # FOLDER or FOLDER:FIRST-LAST, as `iliar audit` names them
max_damaged_share: 0.05
drop_repeats: true # of a frame, which could land on both sides of the validation split
max_cte_m: 2.75 # times the data's vehicle.scale: frames farther off line are dropped...
keep_recoveries: true # ...unless the car was pushed there on purpose
validation_share: 0.1
validation_gap_frames: 20 # left out of training either side of a held-out block
validation_recordings: [] # as `exclude`; empty draws them by split_seed
split_seed: 0
smoothing_frames: 1 # training labels are averaged over this many frames
turn_rad: 0.3 # for a model car, the same road-wheel angle as this is at a steering ratio of 17.3
drop_straight_share: 0.3
oversample: 1 # how often an epoch sees each turn
redraw_each_epoch: true # which straights are dropped
batch_size: 64
cache_gb: 1.0 # of decoded frames in memory; the rest are decoded as needed

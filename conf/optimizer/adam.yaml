# The classic optimiser.
_target_: torch.optim.Adam
lr: 0.0001
pretrained_lr_share: 1.0
weight_decay: 0.0001
schedule: constant
loss: smooth_l1
smooth_l1_beta: 1.0
too_fast_weight: 1.0 # of a target speed that is too high, against one too low

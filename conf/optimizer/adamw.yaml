_target_: torch.optim.AdamW # any optimiser; add its other arguments as +optimizer.KEY=...
lr: 0.004
pretrained_lr_share: 0.25 # of lr, for layers that start from ImageNet
weight_decay: 0.05
schedule: one_cycle # or constant; +optimizer.scheduler._target_=... replaces it
loss: smooth_l1 # or mse, mae, module.Class
smooth_l1_beta: 0.1
too_fast_weight: 1.0 # of a target speed that is too high, against one too low

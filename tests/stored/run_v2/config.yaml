out: null
overwrite: false
seed: 0
data:
  root: tiny
  exclude: []
  max_damaged_share: 0.05
  drop_repeats: true
  max_cte_m: 2.75
  keep_recoveries: true
  validation_share: 0.3
  validation_gap_frames: 0
  validation_recordings: []
  split_seed: 0
  smoothing_frames: 1
  turn_rad: 0.3
  drop_straight_share: 0.0
  oversample: 1
  redraw_each_epoch: true
  batch_size: 64
  cache_gb: 1.0
augment:
  brightness: 0.3
  contrast: 0.3
  saturation: 0.5
  hue: 0.1
  blur_share: 0.15
  mirror_share: 0.5
  blocked_side_share: 0.05
  mirror_any_line: false
  warp_share: 0.5
  warp_offset_wheelbases: 0.13
  warp_turn_share: 0.025
  warp_tilt_share: 0.01
  fault_share: 0.12
  transforms: {}
model:
  _target_: iliar.learning.models.pilotnet.PilotNet
  channels:
  - 2
  - 2
  hidden: 4
  dropout: 0.0
network:
  size_px: 32
  downscale: null
  crop_top: null
  normalise: true
  rescale_repeated_weights: true
  target_speed: true
  target_speed_lead_frames: 20
  speed_input: false
  crop_to_road: null
  path: true
  confidence: true
optimizer:
  _target_: torch.optim.AdamW
  lr: 0.004
  pretrained_lr_share: 0.25
  weight_decay: 0.05
  schedule: one_cycle
  scheduler: null
  loss: smooth_l1
  smooth_l1_beta: 0.1
  too_fast_weight: 1.0
trainer:
  max_epochs: 1
  patience: 3
  accelerator: auto
  devices: 1
  num_nodes: 1
  precision: auto
start_from: null
callbacks: {}
logger: {}
tracking:
  enabled: false
  experiment: iliar
  name: null
  sweep: null
closing_drive:
  circuit: null
  held_out_count: 3
  laps: 0.3
  overrides: []
workers: null

out: null
overwrite: false
seed: 0
data:
  root: []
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
network:
  size_px: 32
  downscale: null
  crop_top: null
  normalise: true
  rescale_repeated_weights: true
  target_speed: true
  target_speed_lead_frames: 20
  speed_input: false
optimizer:
  name: adamw
  lr: 0.004
  pretrained_lr_share: 0.25
  weight_decay: 0.05
  schedule: one_cycle
  loss: smooth_l1
  smooth_l1_beta: 0.1
  too_fast_weight: 1.0
trainer:
  max_epochs: 2
  patience: 3
  accelerator: auto
  devices: 1
  num_nodes: 1
  precision: auto
tracking:
  enabled: false
  experiment: iliar
  name: controller=pure_pursuit frames=12 episode_frames=4 round_frames=4 camera.width_px=16
    camera.height...on_share=0.3 data.validation_gap_frames=0 data.drop_straight_share=0
    trainer.max_epochs=2 rounds=1
  sweep: null
closing_drive:
  circuit: circuit1
  held_out_count: 3
  laps: 0.002
  overrides:
  - report=false
workers: 1
start_from: null
model:
  _target_: iliar.learning.models.pilotnet.PilotNet
  channels:
  - 2
  - 2
  hidden: 4
  dropout: 0.0
circuit: random
vehicle:
  wheelbase_m: 2.65
  track_m: 1.638
  wheel_radius_m: 0.36
  mass_kg: 1700.0
  steering_ratio: 17.3
  max_steering_rad: 10.05
  max_steering_rate_radps: 13.963
  drive_torque_nm: 4000.0
  drive_torque_drop_nm_per_mps: 40.1
  reverse_torque_drop_nm_per_mps: 250.0
  max_brake_nm: 8000.0
  rolling_torque_nm: 166.8
  air_drag_kg_per_m: 0.35
  friction: 1.0
  cornering_stiffness_per_rad: 20.0
  latency_s: 0.45
  pedal_timeout_s: 0.25
  watchdog_s: 0.3
  steering_time_constant_s: 0.0
  max_yaw_rate_radps: null
camera:
  width_px: 16
  height_px: 16
  height_m: 1.5
  forward_m: 1.9
  pitch_down_deg: 10.0
  field_of_view_deg: 80.0
  side_yaw_deg: 35.0
  jpeg_quality: 90
driving:
  rate_hz: 20.0
  cruise_mps: 10.0
  max_lateral_mps2: 4.0
  max_acceleration_mps2: 3.0
  max_braking_mps2: 5.0
scene:
  asphalt:
  - 0.31
  - 0.31
  - 0.33
  shoulder:
  - 0.56
  - 0.51
  - 0.42
  verge:
  - 0.33
  - 0.48
  - 0.2
  marking:
  - 0.92
  - 0.92
  - 0.9
  foliage:
  - 0.17
  - 0.34
  - 0.14
  sky:
  - 0.33
  - 0.55
  - 0.88
  haze:
  - 0.78
  - 0.85
  - 0.92
  light: 1.0
  visibility_m: 1500.0
  clouds: 0.5
  shadow: 0.35
  grain: 1.0
  edge_line_m: 0.2
  centre_line_m: 0.15
  dash_m: 3.0
  shoulder_m: 0.7
  trees_per_km: 130.0
  posts_per_km: 70.0
  buildings_per_km: 5.0
variety: 1.0
sim:
  _target_: iliar.sim.builtin.simulator.BuiltinSimulator
  step_s: 0.01
controller:
  _target_: iliar.control.pure_pursuit.PurePursuit
  lookahead_gain_s: 0.5
  min_lookahead_m: 2.65
  max_lookahead_m: 30.0
  latency_s: 0.45
  speed_gain_per_s: 1.0
teleop:
  max_steer: 6.0
  max_throttle: 1.0
  steering_axis: 0
  pedal_axis: 1
  deadman_button: 0
  drive_button: 3
  reverse_button: 1
  dead_zone: 0.05
  pad_timeout_s: 0.25
frames: 12
episode_frames: 4
look_frames: 25
noise:
  lateral_mps2: 0.45
  correlation_s: 0.5
  spread: 2.5
recorder:
  frames_per_chunk: 500
rounds: 1
round_frames: 4
round_epochs: null
autopilot:
  _target_: iliar.control.autopilot.Autopilot
  model_path: models/PilotNetResNet.onnx
  max_throttle: 1.0
  crawl_share: 0.3
  speed_gain_per_s: 1.0
  threads: 1

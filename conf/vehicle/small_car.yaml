# @package _global_
# A 1/16-scale car, such as a Donkeycar or a DeepRacer, with one wide camera.
defaults:
  - override /scene: indoor

vehicle:
  scale: 0.0625
  wheelbase_m: 0.17
  track_m: 0.16
  wheel_radius_m: 0.033
  mass_kg: 1.5
  steering_ratio: 1.0 # no steering wheel: commands are road-wheel radians
  max_steering_rad: 0.52
  max_steering_rate_radps: 6.0
  steering_time_constant_s: 0.04
  max_yaw_rate_radps: null
  drive_torque_nm: 0.3
  drive_torque_drop_nm_per_mps: 0.06
  reverse_torque_drop_nm_per_mps: 0.1
  max_brake_nm: 0.3
  rolling_torque_nm: 0.01
  air_drag_kg_per_m: 0.005
  friction: 1.0
  cornering_stiffness_per_rad: 20.0
  latency_s: 0.1
  pedal_timeout_s: 0.25
  watchdog_s: 0.3
driving:
  cruise_mps: 1.6
  max_lateral_mps2: 3.5
  max_acceleration_mps2: 2.5
  max_braking_mps2: 4.0
camera:
  names: [centre]
  width_px: 160
  height_px: 120
  height_m: 0.16
  forward_m: 0.15
  pitch_down_deg: 15.0
  field_of_view_deg: 120.0

# @package _global_
# A small steered rover with a slow servo. Its speed and cameras are scaled to match.
vehicle:
  scale: 1.0 # it drives on full-size roads
  wheelbase_m: 0.5
  track_m: 0.4
  wheel_radius_m: 0.08
  mass_kg: 12.0
  steering_ratio: 1.0 # no steering wheel: commands are road-wheel radians
  max_steering_rad: 0.6
  max_steering_rate_radps: 4.0
  steering_time_constant_s: 0.25
  max_yaw_rate_radps: null
  drive_torque_nm: 4.0
  drive_torque_drop_nm_per_mps: 0.5
  reverse_torque_drop_nm_per_mps: 1.0
  max_brake_nm: 6.0
  rolling_torque_nm: 0.2
  air_drag_kg_per_m: 0.03
  friction: 1.0
  cornering_stiffness_per_rad: 40.0
  latency_s: 0.15
  pedal_timeout_s: 0.25
  watchdog_s: 0.3
driving:
  cruise_mps: 2.0
  max_acceleration_mps2: 2.0
  max_braking_mps2: 3.0
camera:
  height_m: 0.5
  forward_m: 0.4

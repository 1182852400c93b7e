# Figures from the public source of robustify/audibot, except the tyres and the watchdog.
scale: 1.0 # of its world: roads, paint, noise, thresholds and plots shrink by it
wheelbase_m: 2.65
track_m: 1.638
wheel_radius_m: 0.36
mass_kg: 1700.0
steering_ratio: 17.3
max_steering_rad: 10.05 # at the steering wheel
max_steering_rate_radps: 13.963 # 800 degrees a second
steering_time_constant_s: 0.0 # a first-order lag, after the latency
max_yaw_rate_radps: null # only a differential drive has one
drive_torque_nm: 4000.0
drive_torque_drop_nm_per_mps: 40.1
reverse_torque_drop_nm_per_mps: 250.0
max_brake_nm: 8000.0
rolling_torque_nm: 166.8
air_drag_kg_per_m: 0.35
friction: 1.0
cornering_stiffness_per_rad: 20.0 # side force per unit of load
latency_s: 0.45 # from command to actuation
pedal_timeout_s: 0.25
watchdog_s: 0.3 # a simulated car brakes after this long without a command

rate_hz: 20.0 # of control and cameras
cruise_mps: 10.0
max_lateral_mps2: 4.0
max_acceleration_mps2: 3.0
max_braking_mps2: 5.0

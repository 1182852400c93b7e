rate_hz: 20.0 # of control and cameras
cruise_mps: 10.0
lane_offset_m: 0.0 # the line to follow, to the left of the centre line; -2.5 is the right lane
max_lateral_mps2: 4.0
max_acceleration_mps2: 3.0
max_braking_mps2: 5.0

# What an expert is told of its pose. Scores always use the truth.
position_rate_hz: null # null gives a fix at every step
position_noise_m: 0.0 # standard deviation, on each axis
heading_noise_rad: 0.0
position_delay_s: 0.0

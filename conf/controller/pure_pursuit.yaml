_target_: iliar.control.pure_pursuit.PurePursuit
lookahead_gain_s: 0.5 # look-ahead = gain × speed + minimum, up to the maximum
min_lookahead_m: ${vehicle.wheelbase_m}
max_lookahead_m: 30.0
latency_s: ${vehicle.latency_s} # 0 turns the compensation off
speed_gain_per_s: 1.0

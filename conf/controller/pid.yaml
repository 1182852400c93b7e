_target_: iliar.control.pid.Pid
gains: # of a sideways acceleration in m/s², from an error in metres
  kp: 0.8
  kd: 1.4
  ki: 0.02
  derivative_filter_s: 0.03
  max_integral_mps2: 0.5
target_offset_m: 0.0 # to the left of the centre line
corner_lateral_mps2: 2.0 # PID turns only once it is off line, so it must corner gently
blind_speed_mps: 3.5 # of the ROS path_follower, which cannot see corners coming
speed_gain_per_s: 1.0

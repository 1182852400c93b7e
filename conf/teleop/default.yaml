max_steer: 6.0 # steering-wheel radians at full deflection
max_throttle: 1.0
steering_axis: 0
pedal_axis: 1 # up is throttle, down is brake
deadman_button: 0 # A
drive_button: 3 # Y
reverse_button: 1 # B
dead_zone: 0.05 # a resting stick never reads quite zero
pad_timeout_s: 0.25 # a pad that is silent this long counts as released

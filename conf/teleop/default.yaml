max_steer: 6.0 # steering-wheel radians at full deflection
max_throttle: 1.0
# In the window, SDL's controller mapping gives these numbers on every make of pad.
steering_axis: 0 # the left stick
pedal_axis: 1 # up is throttle, down is brake
deadman_button: 0 # A
drive_button: 3 # Y
reverse_button: 1 # B
dead_zone: 0.05 # a resting stick never reads quite zero
pad_timeout_s: 0.25 # a pad that is silent this long counts as released
# A pad that lost its link repeats its last state. A state that is exactly the same for this long
# loses its throttle, and brakes after twice as long.
pad_unchanged_s: 1.0

extra_delay_s: 0.0 # that the controller does not know of
dropped_frame_share: 0.0
kick_rad: 0.0 # added to the steering, to the left and right in turn
kick_s: 0.3
kick_every_s: 10.0
blocked_camera: null # left or right
shake: 0.0 # 1 is a soft road car
# black, white, covered, half_covered, mud, glare, static, defocus, stripes, scrambled, fallen,
# frozen, turned, rolled or photograph
fault: null
fault_cameras: all # or centre
fault_at_s: 10.0
fault_for_s: null # null is for ever
fault_ramp_s: 0.0 # over which it builds up
fault_deg: 15.0 # by which the cameras are turned or rolled
photograph: null # the file that the cameras show with fault=photograph

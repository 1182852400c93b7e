extra_delay_s: 0.0 # that the controller does not know of
dropped_frame_share: 0.0
kick_rad: 0.0 # added to the steering, to the left and right in turn
kick_s: 0.3
kick_every_s: 10.0
blocked_camera: null # left or right

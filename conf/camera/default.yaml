names: [left, centre, right]
width_px: 128
height_px: 128
height_m: 1.5
forward_m: 1.9 # ahead of the rear axle
pitch_down_deg: 10.0
field_of_view_deg: 80.0 # horizontal
side_yaw_deg: 35.0
side_offset_m: 0.0 # from the centre camera to each side one
pitch_error_deg: 0.0 # further down than pitch_down_deg, unknown to the autopilot
jpeg_quality: 90

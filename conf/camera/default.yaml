width_px: 128
height_px: 128
height_m: 1.5
forward_m: 1.9 # ahead of the rear axle
pitch_down_deg: 10.0
field_of_view_deg: 80.0 # horizontal
side_yaw_deg: 35.0
jpeg_quality: 90

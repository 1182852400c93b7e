# The first three are spreads about a factor of 1; hue is in turns; shares are of the samples.
brightness: 0.3
contrast: 0.3
saturation: 0.5
hue: 0.1
blur_share: 0.15
mirror_share: 0.5 # swaps the side cameras and negates the label
mirror_any_line: false # true also mirrors data that is not known to follow the centre line
blocked_side_share: 0.05
fault_share: 0.1 # spoilt pictures, from which `network.confidence` learns
# Views from nearby poses, where the camera's geometry is known. The spreads are standard deviations.
warp_share: 0.5
warp_offset_wheelbases: 0.13
warp_turn_share: 0.025 # of the field of view
warp_tilt_share: 0.0175 # likewise, in pitch
warp_roll_factor: 0.25 # of that; more makes the distance to the road's edges harder to judge
# Only for a person's drive, whose path labels are where the car then went:
warp_factor: 1.7 # on warp_share and warp_offset_wheelbases
warp_bend_share: 0.3 # of the field of view, by which a bend that is put into the road turns
warp_widening: 2.5 # the largest factor by which a picture is widened, to a wider road with tighter corners
warp_epoch_frames: 18000 # a shorter drive is repeated in each epoch, up to this
remove_wander: true # learn the line that the driver meant, not each swerve; it needs warps

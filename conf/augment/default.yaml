# The first three are spreads about a factor of 1; hue is in turns; shares are of the samples.
brightness: 0.3
contrast: 0.3
saturation: 0.5
hue: 0.1
blur_share: 0.15
mirror_share: 0.5 # swaps the side cameras and negates the label
mirror_any_line: false # true also mirrors data that is not known to follow the centre line
blocked_side_share: 0.05
# Views from nearby poses, where the camera's geometry is known. The spreads are standard deviations.
warp_share: 0.5
warp_offset_wheelbases: 0.13
warp_turn_share: 0.025 # of the field of view
warp_tilt_share: 0.01 # likewise, in pitch and roll
warp_epoch_frames: 6000 # a shorter drive with no expert's line is repeated in each epoch, up to this
fault_share: 0.1 # spoilt pictures, from which `network.confidence` learns

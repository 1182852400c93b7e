# The first three are spreads about a factor of 1; hue is in turns; shares are of the samples.
brightness: 0.3
contrast: 0.3
saturation: 0.5
hue: 0.1
blur_share: 0.15
mirror_share: 0.5 # swaps the side cameras and negates the label
blocked_side_share: 0.05

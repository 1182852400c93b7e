size_px: 128 # frames of any size are stretched to this square
downscale: null # by which the graph shrinks them; null is 2 for pilotnet, or else 1
crop_to_road: null # keep only the rows that show the road ahead, if the camera is known; null is true for pilotnet
crop_top: null # the share of each view cut off as sky; null leaves it to crop_to_road and the model
normalise: true # each view by its own mean and spread
local_contrast: null # and then each pixel by its surroundings; null is true for pilotnet, except on simulated model tracks
rescale_repeated_weights: true # of a pretrained first layer that is widened to nine channels
path: true # an output for the line ahead, if the data can label one
confidence: true # an output for whether it sees the road
target_speed: true # an output for the speed to aim for, if the data has speeds
target_speed_lead_frames: 20 # its label is the speed this much later
speed_input: false # for high speed

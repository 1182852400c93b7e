# What the ROS 2 nodes start from.
defaults:
  - base
  - mux: default
  - _self_
  - experiment: null

circuit: circuit3
variety: 0.0
spawn_car: true
disturb: false # add `noise` to the steering; the telemetry keeps the clean label
frames: null # the recorder stops after this many; null records until it is interrupted

ros:
  command_type: pedals # the audibot's four topics; or twist, twist_stamped or ackermann
  command_topic: null # null is /audibot/*_cmd, /cmd_vel for a twist, or /drive for ackermann
  image_topic: /audibot/front_camera/image_raw/compressed # the centre camera, raw or compressed
  odometry_topic: /audibot/odom
  world_frame: world
  car_frame: base_footprint # the middle of the rear axle
  real_time_factor: 1.0 # how fast the simulator may run
  put_back: true # return a simulated car to its line when it leaves the road
  camera_slop_s: 0.04 # between the stamps of one frame's three images
  max_frame_age_s: 0.2
  max_telemetry_age_s: 0.1 # between a recorded frame and its label
  lane_offset_m: 2.5 # of path_dilater's lane, to the right

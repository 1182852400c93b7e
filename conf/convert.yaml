# The vehicle, camera and driving keys describe the car that made the recording. Those that you
# leave null come from the recording, or else from conversion.usual_cars, marked as assumed.
defaults:
  - unknown_car
  - base
  - _self_
  - override vehicle: null
  - override camera: null
  - override driving: null

source: ??? # a Udacity log, a Donkeycar tub, a ROS bag, a table with its video, or a folder of them

conversion:
  full_lock_deg: 25.0 # at the road wheel, where the source's steering runs from -1 to 1
  steering_scale: 1.0 # a further factor; -1 mends a reversed sign
  steering_offset_rad: 0.0 # what the steering reads, after scaling, when the car goes straight
  speed_mps: null # stands in for a missing speed
  full_throttle_mps: 1.1 # gives a tub without an encoder its speed; measured on one real tub
  columns: [] # THEIRS:OURS, for a table's columns or a tub's keys: [swa:steering_deg,4:unused]
  video_start_s: null # the table's time at the video's first frame; null works it out
  video_width_px: 640 # a wider video is scaled down to this
  max_age_s: 0.25 # between a frame and its values
  sync_slop_s: 0.05 # in a bag, between the cameras' stamps
  topics: # a name must be in the bag; auto looks for the topic in the comment; null leaves it out
    left: auto # /audibot/left_camera/image_raw, raw or compressed
    centre: auto # /audibot/front_camera/image_raw
    right: auto # /audibot/right_camera/image_raw
    camera_info: auto # beside the centre camera's topic
    telemetry: auto # /telemetry, which gives the next five unless you name them
    steering: auto # /audibot/steering_cmd
    throttle: auto # /audibot/throttle_cmd
    brake: auto # /audibot/brake_cmd
    speed: auto # /audibot/twist, or else the odometry
    cte: auto # /dist_to_path
    gear: auto # /audibot/gear_cmd
    odometry: auto # /audibot/odom, or else the bag's only Odometry
  usual_cars: # overrides of the default car, for each kind of source
    udacity:
      # From the car in the simulator's source:
      - vehicle.wheelbase_m=2.87
      - vehicle.track_m=2.0
      - camera.forward_m=2.95
      - camera.field_of_view_deg=98.2
      # Measured in its pictures, from how the road moves between cameras and between frames:
      - camera.pitch_down_deg=7.8
      - camera.height_m=1.25
      - camera.side_offset_m=0.8
      - camera.side_yaw_deg=0
      - driving.rate_hz=13
      - vehicle.latency_s=0 # it logs the angle that the wheels have
    donkeycar:
      - vehicle=small_car
      # Measured on one real tub, from its horizon and from how its pictures turn in a lap:
      - camera.field_of_view_deg=92 # the pinhole that fits the middle of its fisheye lens
      - camera.pitch_down_deg=16
      - vehicle.latency_s=0.2
      # The default car's ratio, so that steering is on one scale in all converted data.
      - vehicle.steering_ratio=17.3
      - vehicle.max_steering_rad=9.0
      - vehicle.max_steering_rate_radps=104
    images: [vehicle.latency_s=0] # a table logs the angle that the steering has
    video: [vehicle.latency_s=0]
    rosbag: []

hydra:
  help:
    header: |
      Turn another tool's recordings into chunks, in a new folder under data/.

        iliar convert source=~/udacity/driving_log.csv
        iliar convert source=~/mycar/data conversion.full_lock_deg=18
        iliar convert source=my_bag conversion.topics.centre=/camera/image_raw
        iliar convert source=drive.csv conversion.speed_mps=12 camera.field_of_view_deg=60

defaults:
  - base
  - _self_

source: ??? # a Udacity log, a Donkeycar tub, a ROS 2 bag, or a folder of them

conversion:
  full_lock_deg: 25.0 # at the road wheel, where the source's steering runs from -1 to 1
  steering_scale: 1.0 # a further factor; -1 mends a reversed sign
  max_age_s: 0.25 # in a bag, between a frame and its values
  sync_slop_s: 0.05 # in a bag, between the cameras' stamps
  topics:
    left: /audibot/left_camera/image_raw/compressed # found raw or compressed
    centre: /audibot/front_camera/image_raw/compressed
    right: /audibot/right_camera/image_raw/compressed
    telemetry: /telemetry # if the bag has it, it replaces the five below
    steering: /audibot/steering_cmd
    throttle: /audibot/throttle_cmd
    brake: /audibot/brake_cmd
    speed: /audibot/twist
    cte: /dist_to_path

hydra:
  help:
    header: |
      Turn another tool's recordings into chunks, in a new folder under data/.

        iliar convert source=~/udacity/driving_log.csv
        iliar convert source=~/mycar/data conversion.full_lock_deg=18
        iliar convert source=my_bag conversion.topics.centre=/camera/image_raw

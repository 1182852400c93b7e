defaults:
  - base
  - _self_

source: ??? # a saved drive or its folder, a ROS bag, or a CSV file
steering_topic: /audibot/steering_cmd # in a bag: a number, Ackermann or Twist
motion_topic: /audibot/twist # in a bag: Twist, TwistStamped or Odometry
columns: [] # THEIRS:OURS, for a CSV file's columns: [swa:steering_deg,4:speed_kmh]
steering_scale: 1.0 # from the logged steering to radians at the steering wheel

hydra:
  help:
    header: |
      Measure a car's delay from a steering command to its turning.

        iliar latency source=my_bag/
        iliar latency source=log.csv vehicle=rover
      A CSV file has the columns time_s, steering_rad, speed_mps and yaw_rate_radps, or names
      other units, as in speed_kmh.

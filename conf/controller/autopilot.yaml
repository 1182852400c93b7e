_target_: iliar.control.autopilot.Autopilot
model_path: models/PilotNetResNet.onnx
max_throttle: 1.0
follow_path: true # if the model has one; false steers by its `output` alone
latency_s: ${vehicle.latency_s} # that the path follower compensates for
lookahead_gain_s: 0.2 # look-ahead = (gain + an allowance for the tyres) × speed + wheelbase
use_confidence: true # if the model has one, to slow and to stop
crawl_share: 0.3 # of cruise: the least speed that the network can ask for
speed_gain_per_s: 1.0
threads: 1

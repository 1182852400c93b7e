_target_: iliar.control.autopilot.Autopilot
model_path: models/PilotNetResNet.onnx
max_throttle: 1.0
crawl_share: 0.3 # of cruise: the least speed that the network can ask for
speed_gain_per_s: 1.0
threads: 1

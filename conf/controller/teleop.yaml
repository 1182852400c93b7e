# @package _global_
controller:
  _target_: iliar.control.by_hand.ByHand
  settings: ${teleop}
  model_path: null # in `drive`, a model that drives until the person takes over
workers: 1 # a person drives one car at a time

tensorboard:
  _target_: pytorch_lightning.loggers.TensorBoardLogger
  name: tensorboard # a folder under the run's logs/
  version: 0 # so that a resumed run continues its curves
  default_hp_metric: false

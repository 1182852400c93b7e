csv:
  _target_: pytorch_lightning.loggers.CSVLogger
  name: csv # a folder under the run's logs/

# What every command starts from. Each reads only the groups that it needs.
defaults:
  - vehicle: audibot
  - camera: default
  - driving: default
  - scene: default
  - sim: builtin
  - controller: mpc
  - teleop: default
  - noise: correlated
  - recorder: default
  - data: default
  - augment: default
  - model: pilotnet
  - network: default
  - optimizer: adamw
  - trainer: default
  - tracking: default
  - _self_
  - override /hydra/job_logging: none

out: null # null lets the command choose a folder
overwrite: false
seed: 0
workers: null # processes that drive at once; null is one for each core

# Commands choose their own folders, so Hydra needs none except for a sweep's launcher.
hydra:
  run:
    dir: .
  output_subdir: null

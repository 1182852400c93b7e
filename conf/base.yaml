# What every command starts from. Each reads only the groups that it needs.
defaults:
  - _self_ # first, so that a group can change these keys
  - camera: default
  - driving: default
  - scene: default
  - vehicle: audibot # after those three, which a small vehicle changes
  - sensors: default
  - stress: none
  - sim: builtin
  - controller: mpc
  - teleop: default
  - noise: correlated
  - recorder: default
  - data: default
  - augment: default
  - model: pilotnet
  - network: default
  - optimizer: muon
  - trainer: default
  - tracking: default
  - override /hydra/job_logging: none

out: null # null lets the command choose a folder
overwrite: false
seed: 0
start: # where evaluate and drive put the car on the start line, positive to the left
  offset_m: 0.0
  heading_deg: 0.0
workers: null # processes that drive at once; null is one for each core

# Commands choose their own folders, so Hydra needs none except for a sweep's launcher.
hydra:
  run:
    dir: .
  output_subdir: null
  help: # each command sets the header, and one that uses no group empties the footer
    footer: |
      Groups, chosen as group=option:

      $APP_CONFIG_GROUPS
    template: |
      ${hydra.help.header}
      ${hydra.help.footer}Add `--cfg job` to see every key and its value, and change one as key=value.
      -m runs a sweep, and --hydra-help lists the other flags.

defaults:
  - base
  - collection: default
  - closing_drive: default
  - controller@autopilot: autopilot
  - _self_
  - experiment: null

circuit: random # where to collect
rounds: 3 # after round 0, in which the expert drives
round_frames: null # added in each; null is half of `frames`
round_epochs: null # of training in each; null is half of trainer.max_epochs
start_from: null # a run or checkpoint whose weights round 0 starts with
data:
  root: [] # recordings to use in round 0, instead of collecting

hydra:
  help:
    header: |
      Let the network drive while the expert labels, and train on all of it.
      The same command again resumes it, and more rounds can be added.

        iliar dagger rounds=3
        iliar dagger rounds=2 data.root=data frames=8000

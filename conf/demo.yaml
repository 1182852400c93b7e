defaults:
  - base
  - collection: default
  - closing_drive: default
  - controller@autopilot: autopilot
  - _self_
  - experiment: null

circuit: circuit3 # to drive at the end; never trained on
laps: 1.0
train_circuit: random
rounds: 0 # of DAgger
round_frames: null
round_epochs: null
start_from: null # a run or checkpoint whose weights to start with
data:
  root: [] # recordings to train on, instead of collecting

hydra:
  help:
    header: |
      Collect, train, export, and drive a circuit that the network has never seen.

        iliar demo
        iliar demo experiment=best circuit=my_circuits/
        iliar demo experiment=classic

defaults:
  - base
  - closing_drive: default
  - logger: null
  - _self_
  - experiment: null

start_from: null # a run or checkpoint whose weights to start with
objective: null # what a sweeper such as Optuna gets; null is the closing drive's score, or val_mae without a drive

hydra:
  help:
    header: |
      Train a network on recorded chunks. The same command again resumes it.

        iliar train
        iliar train model=resnet9ch data.oversample=2
        iliar train data.root=data/my_car experiment=classic
        iliar train -m model=pilotnet,resnet9ch seed=0,1,2
        iliar train -m hydra/launcher=slurm_gpu model=resnet9ch,multicam

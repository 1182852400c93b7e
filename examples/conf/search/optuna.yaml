# @package _global_
# pip install hydra-optuna-sweeper==1.4.0.dev6
# iliar train -m --config-dir examples/conf +search=optuna
defaults:
  - override /hydra/sweeper: optuna

hydra:
  sweeper:
    direction: minimize # what `train` returns: see its `objective` key
    n_trials: 20
    n_jobs: 1 # trials launched at once; raise it with hydra/launcher=slurm_gpu
    max_failure_rate: 1.0 # a trial that diverges does not end the search
    sampler:
      seed: 0
    params:
      optimizer.lr: tag(log, interval(1e-4, 1e-2))
      data.drop_straight_share: interval(0.0, 0.8)
      data.oversample: choice(1, 2, 4)

defaults:
  - base
  - _self_

runs: runs # the folder to look in
sweep: null # null is the newest sweep; `all` compares every run

hydra:
  help:
    footer: ""
    header: |
      Rank a sweep's recipes by their closing drives, with the spread over seeds.

        iliar rank
        iliar rank sweep=model-seed-3fa2c1 out=results/ranking
        iliar rank sweep=all runs=from_cluster/runs

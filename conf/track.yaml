defaults:
  - base
  - _self_

runs: runs # the folder to look in

hydra:
  help:
    footer: ""
    header: |
      Bring MLflow up to date with run folders: after SLURM jobs, a copy, or a server's outage.

        iliar track
        MLFLOW_TRACKING_URI=http://localhost:5000 iliar track runs=from_cluster/runs

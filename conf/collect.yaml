defaults:
  - base
  - collection: default
  - _self_
  - experiment: null

circuit: random # a new generated circuit for each episode

hydra:
  help:
    header: |
      Record an expert's driving as chunks, in a new folder under data/.

        iliar collect
        iliar collect controller=pure_pursuit circuit=circuit2 frames=5000
        iliar collect circuit=random:1-8 noise=none out=data/clean

defaults:
  - base
  - _self_
  - experiment: null

circuit: random # a new generated circuit for each episode
frames: 24000 # in all
episode_frames: 500 # each episode has its own start and look
variety: 1.0 # 0 keeps `scene` as it is; 1 draws each look freely

hydra:
  help:
    header: |
      Record an expert's driving as chunks, in a new folder under data/.

        iliar collect
        iliar collect controller=pure_pursuit circuit=circuit2 frames=5000
        iliar collect circuit=random:1-8 noise=none out=data/clean

defaults:
  - base
  - _self_
  - experiment: null

circuit: [circuit1, circuit2, circuit3]
variety: 0.0 # above 0, the seed changes the appearance of the scene too

hydra:
  help:
    header: |
      Write circuits as SDF worlds for Gazebo, each with its meshes in a folder beside it.

        iliar world out=worlds
        iliar world circuit=random:7 variety=1 seed=3

# The recordings bring their own roads, car and cameras, so `circuit` and `scene` do not apply.
_target_: iliar.sim.replay.ReplaySimulator
root: ${data.root}
exclude: ${data.exclude}

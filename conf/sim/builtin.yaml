_target_: iliar.sim.builtin.simulator.BuiltinSimulator
step_s: 0.01 # of the vehicle model

# held_out is generated circuits that are not in the data. Or whatever `evaluate` takes; null skips.
circuit: held_out
held_out_count: 3
laps: 0.3 # of each
overrides: [] # of `evaluate`, as ["driving.cruise_mps=15"]; they win over what was recorded

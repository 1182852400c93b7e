lateral_mps2: 1.5 # standard deviation of the sideways push
correlation_s: 1.0

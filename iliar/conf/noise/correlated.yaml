lateral_mps2: 0.8 # standard deviation of the sideways push
correlation_s: 0.5

lateral_mps2: 1.2 # standard deviation of the sideways push
correlation_s: 0.3

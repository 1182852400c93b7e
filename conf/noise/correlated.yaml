lateral_mps2: 0.45 # standard deviation of the sideways push
correlation_s: 0.5
spread: 2.5 # each episode is up to this many times gentler or rougher

_target_: iliar.control.stanley.Stanley
gain_per_s: 0.8
softening_mps: 1.0
response_s: 0.5 # the quickest that it corrects its heading; 0 is the plain law
latency_s: ${vehicle.latency_s} # 0 turns the compensation off
speed_gain_per_s: 1.0

_target_: my_parts.Carrot
ahead_m: 14.0
gain: 0.38

sources: # the first outranks the rest
  teleop:
    timeout_s: 0.5 # silent this long, it hands the car back
    pedal_s: 0.1 # silent this long, its throttle is zero
  autopilot:
    timeout_s: ${...lapse_s}
    pedal_s: ${...lapse_s}
lapse_s: 0.2 # silent this long, a source is not live
rate_hz: 20.0 # of the mux's own commands
stop_brake_share: 0.5 # of the strongest brake, when no source is live

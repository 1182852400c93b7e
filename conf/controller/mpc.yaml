_target_: iliar.control.mpc.Mpc
horizon_steps: 30
latency_s: ${vehicle.latency_s} # 0 turns the compensation off
calm_above_mps: 11.0 # beyond it the two steering weights grow with speed
weights:
  cte: 2000.0
  heading: 2000.0
  speed: 2000.0
  steering: 10000.0
  acceleration: 2000.0
  steering_change: 100000.0
  acceleration_change: 2000.0

# The MPC as a teacher: it drives a model of the car, and gentle feedback follows that.
defaults:
  - mpc
  - _self_

_target_: iliar.control.tube_mpc.TubeMpc
offset_gain: 0.28 # without units: times speed and lag, they suit any car
heading_gain: 0.9

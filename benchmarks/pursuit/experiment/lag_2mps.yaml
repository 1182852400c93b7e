# @package _global_
# Plain pure pursuit on the rover: a fixed look-ahead, a steady speed, no delay compensation.
defaults:
  - override /vehicle: rover
  - override /controller: pure_pursuit

circuit: benchmarks/pursuit/course.csv
laps: 2
report: false
out: results/pursuit
controller:
  lookahead_gain_s: 0.0
  latency_s: 0.0
driving:
  max_lateral_mps2: 10.0

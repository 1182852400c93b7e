# A test condition: every training road has some line, however worn.
defaults:
  - default
  - _self_

edge_line_m: 0.0
centre_line_m: 0.0

# A model car's track: a printed mat with barriers round it, in a cluttered room.
defaults:
  - default
  - _self_

varies_as: model_track
asphalt: [0.2, 0.2, 0.22]
verge: [0.25, 0.5, 0.3]
centre_marking: [0.95, 0.75, 0.15]
sky: [0.8, 0.8, 0.82]
haze: [0.85, 0.85, 0.85]
edge_line_m: 0.7
edge_inset_m: 0.35
centre_line_m: 0.45
dash_m: 2.5
start_line_m: 1.0
shoulder_m: 0.0
trees_per_km: 0.0
posts_per_km: 0.0
buildings_per_km: 0.0
barrier_m: 5.0
room_m: 35.0
clutter_per_km: 80.0

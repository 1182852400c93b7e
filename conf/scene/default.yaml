# Colours are red, green and blue, from 0 to 1. Lengths are at full size: vehicle.scale shrinks them.
asphalt: [0.31, 0.31, 0.33]
shoulder: [0.56, 0.51, 0.42]
verge: [0.33, 0.48, 0.2]
marking: [0.92, 0.92, 0.9]
foliage: [0.17, 0.34, 0.14]
sky: [0.33, 0.55, 0.88]
haze: [0.78, 0.85, 0.92]
light: 1.0
visibility_m: 1500.0
clouds: 0.5
shadow: 0.35
grain: 1.0
edge_line_m: 0.2 # 0 leaves a line out
centre_line_m: 0.15
dash_m: 3.0
shoulder_m: 0.7
trees_per_km: 130.0
posts_per_km: 70.0
buildings_per_km: 5.0
varies_as: road # or model_track: what `variety` draws
centre_marking: null # null is the colour of `marking`
edge_inset_m: 0.3 # from the road's edge to the middle of its line
start_line_m: 0.0
paved: true # false leaves only the lines, as tape on the ground
tile_m: [0.0, 0.0] # the length and width of the floor's tiles or planks
uneven_light: 0.0
marks_per_km: 0.0 # scuffs and patches on the ground
barrier: [0.85, 0.85, 0.85]
barrier_m: 0.0 # its height
barrier_gap_m: 8.0 # from the road
barrier_follows_road: false # along both edges, and not round the whole circuit
room_m: 0.0 # from the circuit to the walls; 0 is outdoors
clutter_per_km: 0.0

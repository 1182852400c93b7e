_target_: iliar.sim.gazebo.simulator.GazeboSimulator
step_s: 0.005 # of the physics
supersampling: 2 # the cameras render this many times larger, which smooths edges
gui: false # opens Gazebo's window
spawn_car: true
partition: null # a GZ_PARTITION for your own gz tools to join; null is a private one
world: null # someone else's SDF world to drive in as it is; circuit= gives its centre line

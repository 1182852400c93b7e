_target_: iliar.sim.gazebo.simulator.GazeboSimulator
step_s: 0.005 # of the physics
supersampling: 2 # the cameras render this many times larger, which smooths edges
gui: false # opens Gazebo's window
spawn_car: true
partition: null # a GZ_PARTITION for your own gz tools to join; null is a private one

<!-- All that a driver needs around it: the car, the road, the mux and the gamepad. -->
<launch>
  <include file="$(find-pkg-share iliar_solution)/launch/controls.launch.xml"/>
  <node pkg="iliar_solution" exec="path_publisher" output="screen"/>
  <node pkg="iliar_solution" exec="path_dilater" output="screen"/>
  <node pkg="iliar_solution" exec="dist_to_path" output="screen"/>
</launch>

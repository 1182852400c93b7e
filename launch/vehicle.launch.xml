<!-- All that a driver needs around it: the car, the road, the mux and the gamepad. -->
<launch>
  <include file="$(find-pkg-share iliar_solution)/launch/environment.launch.xml"/>
  <!-- A missing model or a bad override stops the launch here, before any node has started. -->
  <let name="checked" value="$(command '&quot;$(exec-in-pkg preflight iliar_solution)&quot;' warn)"/>

  <include file="$(find-pkg-share iliar_solution)/launch/simu_gui.launch.xml"/>
  <node pkg="iliar_solution" exec="command_mux" output="screen"/>
  <node pkg="iliar_solution" exec="teleop_command" output="screen"/>
  <node pkg="iliar_solution" exec="path_publisher" output="screen"/>
  <node pkg="iliar_solution" exec="path_dilater" output="screen"/>
  <node pkg="iliar_solution" exec="dist_to_path" output="screen"/>
  <node pkg="joy" exec="joy_node" if="$(eval &quot;'joy' in ament_index_python.get_packages_with_prefixes()&quot; ament_index_python)">
    <!-- Repeats are how a steady stick is told from a dead pad, so they keep real time. -->
    <param name="autorepeat_rate" value="20.0"/>
    <param name="use_sim_time" value="false"/>
  </node>
</launch>

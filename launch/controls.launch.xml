<!-- The car's controls: the mux, the gamepad, and a simulated car unless sim is none. -->
<launch>
  <include file="$(find-pkg-share iliar_solution)/launch/environment.launch.xml"/>
  <arg name="gamepad_driver" default="joy_node" description="game_controller_node numbers the buttons alike on every make of pad">
    <choice value="joy_node"/>
    <choice value="game_controller_node"/>
  </arg>
  <!-- A missing model or a bad override stops the launch here, before any node has started. -->
  <let name="checked" value="$(command '&quot;$(exec-in-pkg preflight iliar_solution)&quot;' warn)"/>

  <include file="$(find-pkg-share iliar_solution)/launch/simu_gui.launch.xml"/>
  <node pkg="iliar_solution" exec="command_mux" output="screen"/>
  <node pkg="iliar_solution" exec="teleop_command" output="screen"/>
  <node pkg="joy" exec="$(var gamepad_driver)" if="$(eval &quot;'joy' in ament_index_python.get_packages_with_prefixes()&quot; ament_index_python)">
    <!-- Repeats are how a steady stick is told from an unplugged pad, so they keep real time. -->
    <param name="autorepeat_rate" value="20.0"/>
    <param name="use_sim_time" value="false"/>
    <!-- teleop_command has its own dead zone, and needs to see the tremor that shows a live link.
         game_controller_node also stops repeating while an axis moves within its dead zone. -->
    <param name="deadzone" value="0.0"/>
  </node>
</launch>

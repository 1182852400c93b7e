<!-- An expert drives and is recorded. While a person takes over, their commands are the labels. -->
<launch>
  <include file="$(find-pkg-share iliar_solution)/launch/environment.launch.xml"/>
  <arg name="controller" default="mpc" description="mpc, pid, pure_pursuit, stanley, or teleop for a person alone"/>
  <arg name="out" default="data" description="the folder in which each recording gets a new folder"/>
  <arg name="frames" default="" description="stop after this many; empty records until Ctrl-C"/>
  <arg name="disturb" default="$(not-equals $(var sim) none)" description="add steering noise, so that the expert shows recoveries"/>
  <arg name="dashboard" default="false" description="open the dashboard">
    <choice value="true"/>
    <choice value="false"/>
  </arg>
  <let name="has_expert" value="$(not-equals $(var controller) teleop)"/>
  <set_env name="ILIAR_LAUNCH_CONTROLLER" value="$(var controller)" if="$(var has_expert)"/>
  <set_env name="ILIAR_LAUNCH_DISTURB" value="$(var disturb)" if="$(var has_expert)"/>
  <set_env name="ILIAR_LAUNCH_OUT" value="$(var out)"/>
  <set_env name="ILIAR_LAUNCH_FRAMES" value="$(var frames)"/>

  <include file="$(find-pkg-share iliar_solution)/launch/vehicle.launch.xml"/>
  <node pkg="iliar_solution" exec="expert" output="screen" if="$(var has_expert)"/>
  <node pkg="iliar_solution" exec="record_optimized" output="screen" on_exit="shutdown"/>
  <node pkg="iliar_solution" exec="dashboard" output="screen" if="$(var dashboard)"/>
</launch>

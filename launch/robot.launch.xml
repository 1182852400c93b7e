<!-- A small robot with one camera and no map. A network drives it, or a person records a drive. -->
<launch>
  <arg name="mode" default="drive" description="drive with the network, or record a person's driving">
    <choice value="drive"/>
    <choice value="record"/>
  </arg>
  <arg name="onnx_filename" default="models/PilotNetResNet.onnx" description="looked for in the working folder, then in the package's share folder"/>
  <arg name="out" default="data" description="the folder in which each recording gets a new folder"/>
  <arg name="vehicle" default="small_car" description="a vehicle config; set the robot's own figures in overrides"/>
  <arg name="camera" default="front_only" description="a camera config"/>
  <arg name="sim" default="none" description="builtin or gazebo drives a simulated robot instead"/>
  <arg name="circuit" default="" description="the simulated robot's track"/>
  <!-- A simulated robot has topics of its own, so that it never moves the real one. -->
  <let name="is_real" value="$(equals $(var sim) none)"/>
  <let name="prefix" value="" if="$(var is_real)"/>
  <let name="prefix" value="/simulated" unless="$(var is_real)"/>
  <arg name="command_topic" default="$(var prefix)/command" unless="$(var is_real)"/>
  <arg name="image_topic" default="$(var prefix)/camera/image_raw" description="an Image or a CompressedImage"/>
  <arg name="odometry_topic" default="$(var prefix)/odom" description="an Odometry, for the speed"/>
  <arg name="command_type" default="twist" description="twist, twist_stamped or ackermann"/>
  <arg name="world_frame" default="odom"/>
  <arg name="car_frame" default="base_link"/>
  <arg name="rviz_config" default="$(find-pkg-share iliar_solution)/launch/robot.rviz"/>
  <arg name="rviz_frame" default="$(var car_frame)"/>
  <let name="drives" value="$(equals $(var mode) drive)"/>
  <set_env name="ILIAR_LAUNCH_CONTROLLER" value="autopilot" if="$(var drives)"/>
  <set_env name="ILIAR_LAUNCH_ONNX_FILENAME" value="$(var onnx_filename)"/>
  <set_env name="ILIAR_LAUNCH_OUT" value="$(var out)"/>

  <include file="$(find-pkg-share iliar_solution)/launch/controls.launch.xml"/>
  <node pkg="iliar_solution" exec="autopilot" output="screen" if="$(var drives)"/>
  <node pkg="iliar_solution" exec="record_optimized" output="screen" on_exit="shutdown" unless="$(var drives)"/>
</launch>

<!-- A trained network drives, and a person with a gamepad outranks it. -->
<launch>
  <arg name="onnx_filename" default="models/PilotNetResNet.onnx" description="looked for in the working folder, then in the package's share folder"/>
  <arg name="dashboard" default="false" description="open the dashboard">
    <choice value="true"/>
    <choice value="false"/>
  </arg>
  <set_env name="ILIAR_LAUNCH_CONTROLLER" value="autopilot"/>
  <set_env name="ILIAR_LAUNCH_ONNX_FILENAME" value="$(var onnx_filename)"/>

  <include file="$(find-pkg-share iliar_solution)/launch/vehicle.launch.xml"/>
  <node pkg="iliar_solution" exec="autopilot" output="screen"/>
  <node pkg="iliar_solution" exec="dashboard" output="screen" if="$(var dashboard)"/>
</launch>

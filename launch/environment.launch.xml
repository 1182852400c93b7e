<!-- The arguments that all launch files share, handed to every node that starts after this. -->
<launch>
  <arg name="circuit" default="circuit3.sdf" description="a bundled name, random:7, or a CSV or SDF file"/>
  <arg name="sim" default="builtin" description="builtin, gazebo, or none to drive a car or simulator that already runs"/>
  <arg name="spawn_car" default="true" description="false runs the simulated world without a car"/>
  <arg name="overrides" default="" description="Hydra overrides for every node; they win over the other arguments"/>
  <arg name="use_sim_time" default="$(not-equals $(var sim) none)" description="follow /clock"/>
  <arg name="network" default="false" description="true lets ROS reach, and be reached by, other machines"/>
  <!-- An empty argument leaves the value in conf/ros.yaml. -->
  <arg name="vehicle" default="" description="a vehicle config, such as small_car"/>
  <arg name="camera" default="" description="a camera config, such as front_only"/>
  <arg name="image_topic" default="" description="the centre camera's Image or CompressedImage"/>
  <arg name="odometry_topic" default="" description="the car's Odometry"/>
  <arg name="command_type" default="" description="pedals, twist, twist_stamped or ackermann"/>
  <arg name="command_topic" default="" description="where the mux sends the car its commands"/>
  <arg name="world_frame" default="world" description="the TF frame of the road"/>
  <arg name="car_frame" default="base_footprint" description="the TF frame of the rear axle"/>

  <set_env name="ILIAR_LAUNCH_CIRCUIT" value="$(var circuit)"/>
  <set_env name="ILIAR_LAUNCH_SIM" value="$(var sim)"/>
  <set_env name="ILIAR_LAUNCH_SPAWN_CAR" value="$(var spawn_car)"/>
  <set_env name="ILIAR_LAUNCH_OVERRIDES" value="$(var overrides)"/>
  <set_env name="ILIAR_LAUNCH_VEHICLE" value="$(var vehicle)"/>
  <set_env name="ILIAR_LAUNCH_CAMERA" value="$(var camera)"/>
  <set_env name="ILIAR_LAUNCH_IMAGE_TOPIC" value="$(var image_topic)"/>
  <set_env name="ILIAR_LAUNCH_ODOMETRY_TOPIC" value="$(var odometry_topic)"/>
  <set_env name="ILIAR_LAUNCH_COMMAND_TYPE" value="$(var command_type)"/>
  <set_env name="ILIAR_LAUNCH_COMMAND_TOPIC" value="$(var command_topic)"/>
  <set_env name="ILIAR_LAUNCH_WORLD_FRAME" value="$(var world_frame)"/>
  <set_env name="ILIAR_LAUNCH_CAR_FRAME" value="$(var car_frame)"/>
  <set_parameter name="use_sim_time" value="$(var use_sim_time)"/>

  <group scoped="false" unless="$(var network)">
    <set_env name="ROS_AUTOMATIC_DISCOVERY_RANGE" value="LOCALHOST"/>
    <!-- Under LOCALHOST, Fast DDS still listens on every interface. Only a profile stops that. -->
    <group scoped="false" if="$(equals $(env RMW_IMPLEMENTATION rmw_fastrtps_cpp) rmw_fastrtps_cpp)">
      <set_env name="RMW_IMPLEMENTATION" value="rmw_fastrtps_cpp"/>
      <set_env name="ROS_AUTOMATIC_DISCOVERY_RANGE" value="SYSTEM_DEFAULT"/>
      <set_env name="FASTRTPS_DEFAULT_PROFILES_FILE" value="$(find-pkg-share iliar_solution)/launch/loopback.xml"/>
    </group>
  </group>
</launch>

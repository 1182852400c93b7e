<?xml version="1.0"?>
<package format="3">
  <name>iliar_solution</name>
  <version>0.3.2</version>
  <description>Drive a car from its cameras with a network cloned from an expert</description>
  <!-- The format demands an address. This one reaches nobody. -->
  <maintainer email="iliar@example.invalid">The iliar project</maintainer>
  <license>MIT</license>

  <!-- The Python packages are in requirements/ros.txt. -->
  <exec_depend>ackermann_msgs</exec_depend>
  <exec_depend>ament_index_python</exec_depend>
  <exec_depend>builtin_interfaces</exec_depend>
  <exec_depend>diagnostic_msgs</exec_depend>
  <exec_depend>geometry_msgs</exec_depend>
  <exec_depend>joy</exec_depend>
  <exec_depend>launch_ros</exec_depend>
  <exec_depend>launch_xml</exec_depend>
  <exec_depend>nav_msgs</exec_depend>
  <exec_depend>rcl_interfaces</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>ros2launch</exec_depend>
  <exec_depend>rosgraph_msgs</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>std_msgs</exec_depend>
  <exec_depend>tf2_msgs</exec_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>

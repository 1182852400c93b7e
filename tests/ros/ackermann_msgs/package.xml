<?xml version="1.0"?>
<package format="3">
  <name>ackermann_msgs</name>
  <version>0.0.0</version>
  <description>The commands of a steered robot, for tests: they have no wheel.</description>
  <maintainer email="iliar@example.invalid">The iliar project</maintainer>
  <license>MIT</license>
  <member_of_group>rosidl_interface_packages</member_of_group>
</package>

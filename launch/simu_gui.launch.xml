<!-- The simulator, and RViz where there is a screen for it. -->
<launch>
  <include file="$(find-pkg-share iliar_solution)/launch/environment.launch.xml"/>
  <let name="has_rviz" value="$(eval &quot;'rviz2' in ament_index_python.get_packages_with_prefixes()&quot; ament_index_python)"/>
  <let name="has_screen" value="$(not-equals '$(env DISPLAY -)$(env WAYLAND_DISPLAY -)' --)"/>
  <arg name="rviz" default="$(and $(var has_rviz) $(var has_screen))" description="open RViz"/>
  <arg name="rviz_config" default="$(find-pkg-share iliar_solution)/launch/iliar.rviz" description="what RViz shows"/>
  <arg name="rviz_frame" default="$(var world_frame)" description="RViz's fixed frame"/>

  <node pkg="rviz2" exec="rviz2" args="-d $(var rviz_config) -f $(var rviz_frame)" if="$(var rviz)"/>
  <node pkg="iliar_solution" exec="simulator" output="screen" on_exit="shutdown" unless="$(equals $(var sim) none)"/>
</launch>

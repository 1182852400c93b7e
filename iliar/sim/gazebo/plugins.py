"""The parts of a world's SDF that say how to run it: the server's systems, and the window."""

from iliar.sim.gazebo.sdf import CAR_NAME, words
from iliar.vehicle.messages import State
from iliar.vehicle.parameters import Vehicle

OUR_SYSTEMS = ("physics", "sensors", "scene-broadcaster", "user-commands")
HIDDEN = """
<gz-gui>
  <property key="state" type="string">floating</property>
  <property key="showTitleBar" type="bool">false</property>
  <property key="width" type="double">5</property>
  <property key="height" type="double">5</property>
</gz-gui>"""


def systems(step_s: float, shared: bool) -> str:
    """Only a `shared` server pays for showing its scene to other programs."""
    names = OUR_SYSTEMS if shared else OUR_SYSTEMS[:2]
    return f"""
    <physics type="dart">
      <max_step_size>{step_s}</max_step_size><real_time_factor>0</real_time_factor>
    </physics>
    <gz:policies>
      <include_server_config_plugins>false</include_server_config_plugins>
      <include_gui_default_plugins>false</include_gui_default_plugins>
    </gz:policies>
    {"".join(map(_system, names))}"""


def window(vehicle: Vehicle, start: State, follow_car: bool) -> str:
    """A view from behind the car. It has no pause button, because iliar keeps the time."""
    behind_m, above_m = 3 * vehicle.wheelbase_m, 1.3 * vehicle.wheelbase_m
    pose = (*start.ahead(-behind_m), above_m, 0, 0.2, start.heading_rad)
    following = f"""
    <follow_target>{CAR_NAME}</follow_target>
    <follow_offset>{-behind_m} 0 {above_m}</follow_offset>"""
    return f"""
    <gui>
      <plugin filename="MinimalScene" name="3D View">
        <gz-gui>
          <property key="state" type="string">docked</property>
          <property key="showTitleBar" type="bool">false</property>
        </gz-gui>
        <engine>ogre2</engine><scene>scene</scene>
        <camera_pose>{words(pose)}</camera_pose>
      </plugin>
      <plugin filename="GzSceneManager" name="Scene Manager">{HIDDEN}</plugin>
      <plugin filename="InteractiveViewControl" name="View control">{HIDDEN}</plugin>
      <plugin filename="CameraTracking" name="Camera Tracking">
        {HIDDEN}{following if follow_car else ""}
      </plugin>
    </gui>"""


def _system(name: str) -> str:
    identifier = "gz::sim::systems::" + name.title().replace("-", "")
    return f'<plugin filename="gz-sim-{name}-system" name="{identifier}"/>'

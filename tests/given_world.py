"""A world as others write them: a floor, a lamp, and a red wall from a model:// folder."""

import cv2
import numpy as np

WORLD = """<?xml version="1.0"?>
<sdf version="1.6"><world name="hall">
  <physics type="ode"><max_step_size>0.1</max_step_size></physics>
  <plugin filename="libignition-gazebo-physics-system.so" name="Physics"/>
  <plugin filename="gz-sim-imu-system" name="gz::sim::systems::Imu"/>
  <plugin filename="librace_control.so" name="RaceControl"/>
  <gz:note>a prefix that is not declared</gz:note>
  <scene><ambient>1 1 1</ambient><background>0 0 1</background></scene>
  <light name="lamp" type="directional"><direction>1 0 -1</direction></light>
  <model name="car"><static>true</static><link name="floor"><collision name="floor">
    <geometry><plane><normal>0 0 1</normal></plane></geometry>
  </collision></link></model>
  <include><uri>model://wall</uri><pose>2 0 0 0 0 0</pose></include>
</world></sdf>"""
MODEL = """<sdf version="1.6"><model name="wall"><static>true</static>
  <plugin filename="libdoor.so" name="Door"/>
  <link name="wall">
    <visual name="v"><geometry><mesh><uri>model://wall/wall.obj</uri></mesh></geometry></visual>
    <collision name="c"><geometry><box><size>0.1 2 2</size></box></geometry></collision>
  </link>
</model></sdf>"""
MESH = """mtllib wall.mtl
v 0 1 0\nv 0 -1 0\nv 0 -1 1\nv 0 1 1\nvt 0.5 0.5\nvn -1 0 0
usemtl red
f 1/1/1 2/1/1 3/1/1\nf 1/1/1 3/1/1 4/1/1
"""


def write_hall(folder):
    """Returns the world's file. Its model is in `my models`."""
    model = folder / "my models/wall"
    model.mkdir(parents=True)
    (model / "model.config").write_text('<model><sdf version="1.6">wall.sdf</sdf></model>')
    (model / "wall.sdf").write_text(MODEL)
    (model / "wall.obj").write_text(MESH)
    (model / "wall.mtl").write_text("newmtl red\nKd 1 1 1\nmap_Kd red.png\n")
    cv2.imwrite(str(model / "red.png"), np.full((4, 4, 3), (0, 0, 255), np.uint8))
    (folder / "hall.world").write_text(WORLD)
    return folder / "hall.world"

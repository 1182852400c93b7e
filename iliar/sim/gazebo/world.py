"""A circuit as an SDF world, with its meshes in a folder beside it."""

import math
from collections.abc import Sequence
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from iliar import files
from iliar.road.path import Road
from iliar.sim.base import World
from iliar.sim.gazebo import meshes
from iliar.sim.gazebo.car import VIEW_RANGE_M
from iliar.sim.gazebo.obj_files import write_meshes
from iliar.sim.gazebo.sdf import words
from iliar.sim.scenery import place_scenery
from iliar.vehicle.parameters import GRAVITY_MPS2

NAME = "circuit"
GROUND_MARGIN_M = 10 * VIEW_RANGE_M
TILE_M = 100.0
MAX_TILES = 60  # every entity costs time at each step of the physics
LAYER_SHARE = 0.002  # of the cameras' height
# Together they light level ground so that it shows the colours of the scene.
AMBIENT, SUN = 1.0, 0.87
GAMMA = 2.2
GZ_NAMESPACE = "http://gazebosim.org/schema"

ElementTree.register_namespace("gz", GZ_NAMESPACE)


def origin_m(road: Road) -> np.ndarray:
    """Where Gazebo's origin lies. Its renderer is too coarse for a map's coordinates."""
    return np.round(road.xy_m[0], -4)


def write_world(world: World, path: Path, extras: Sequence[str] = ()) -> None:
    """`extras` are further children of the `<world>`, as XML."""
    scene, shift_m, points = world.scene, -origin_m(world.road), world.road.points
    road = Road(world.road.xy_m + shift_m, points.left_width_m, points.right_width_m)
    low_m, high_m = road.xy_m.min(axis=0) - GROUND_MARGIN_M, road.xy_m.max(axis=0) + GROUND_MARGIN_M
    layer_m = LAYER_SHARE * world.rig.height_m
    surfaces = [
        *meshes.scenery_surfaces(place_scenery(road, scene, world.seed)),
        *meshes.road_surfaces(road, scene, layer_m),
        meshes.verge_surface(low_m, high_m, layer_m),
    ]
    tile_m = max(TILE_M, road.length_m / MAX_TILES)
    tiles = write_meshes(meshes_folder(path), surfaces, scene, world.seed, tile_m)
    sky = np.clip(np.mean([scene.sky, scene.haze], axis=0) * scene.light, 0, 1) ** GAMMA
    sun_rad = np.random.default_rng(world.seed).uniform(0, math.tau)
    root = ElementTree.fromstring(f"""
    <sdf version="1.11" xmlns:gz="{GZ_NAMESPACE}">
      <world name="{NAME}">
        <gravity>0 0 {-GRAVITY_MPS2}</gravity>
        <scene>
          <ambient>{AMBIENT} {AMBIENT} {AMBIENT}</ambient><background>{words(sky)}</background>
          <shadows>false</shadows><grid>false</grid><origin_visual>false</origin_visual>
        </scene>
        <light name="sun" type="directional">
          <direction>{math.cos(sun_rad)} {math.sin(sun_rad)} -1.5</direction>
          <diffuse>{SUN} {SUN} {SUN}</diffuse><specular>0 0 0</specular>
          <visualize>false</visualize>
        </light>
        <model name="{NAME}">
          <static>true</static>
          <link name="ground">
            <collision name="ground">
              <pose>{words((low_m + high_m) / 2)} -5 0 0 0</pose>
              <geometry><box><size>{words(high_m - low_m)} 10</size></box></geometry>
              <surface><friction><ode><mu>100</mu><mu2>100</mu2></ode></friction></surface>
            </collision>
          </link>
        </model>
        {"".join(extras)}
        {_road(road)}
      </world>
    </sdf>""")
    (ground,) = root.iterfind(f"world/model[@name='{NAME}']/link")
    for tile in tiles:
        element = ElementTree.SubElement(ground, "visual", name=tile.stem)
        for tag in ("geometry", "mesh", "uri"):
            element = ElementTree.SubElement(element, tag)
        element.text = tile.relative_to(path.parent).as_posix()
    ElementTree.indent(root)
    files.write_bytes(path, ElementTree.tostring(root, "utf-8", xml_declaration=True))


def meshes_folder(world_path: Path) -> Path:
    return world_path.with_name(f"{world_path.stem}_meshes")


def _road(road: Road) -> str:
    """Gazebo ignores it, and `circuit=` reads it."""
    width_m = np.median(road.points.left_width_m + road.points.right_width_m)
    at = road.sample(np.linspace(0, road.length_m, len(road.xy_m) // 4 + 2))
    middle_m = at.offset((at.left_width_m - at.right_width_m) / 2)
    points = "".join(f"<point>{x_m:.4f} {y_m:.4f} 0</point>" for x_m, y_m in middle_m)
    return f'<road name="road"><width>{width_m:.4f}</width>{points}</road>'

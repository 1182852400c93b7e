"""A circuit as an SDF world, with its meshes in a folder beside it."""

import math
from collections.abc import Sequence
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

import numpy as np

from iliar import files
from iliar.road.path import Road
from iliar.sim.base import World
from iliar.sim.gazebo import meshes
from iliar.sim.gazebo.car import VIEW_RANGE_M
from iliar.sim.gazebo.obj_files import write_meshes, write_plain_mesh
from iliar.sim.gazebo.own_models import own_models
from iliar.sim.gazebo.sdf import GZ_NAMESPACE, WORLD_NAME, words
from iliar.sim.panels import place_panels
from iliar.sim.scene import Scene
from iliar.sim.scenery import at_full_size, place_scenery
from iliar.vehicle.parameters import GRAVITY_MPS2

GROUND_MARGIN_M = 10 * VIEW_RANGE_M
TILE_M = 100.0
MAX_TILES = 60  # every entity costs time at each step of the physics
LAYER_SHARE = 0.002  # of the cameras' height
# Together they light level ground so that it shows the colours of the scene.
AMBIENT, SUN = 1.0, 0.87
SUN_SLOPE = 1.5
GAMMA = 2.2  # colours in SDF are linear, and those of a scene are not

ElementTree.register_namespace("gz", GZ_NAMESPACE)


def origin_m(road: Road) -> np.ndarray:
    """Where Gazebo's origin lies. Its renderer is too coarse for a map's coordinates."""
    return np.round(road.xy_m[0], -4)


def meshes_folder(world_file: Path) -> Path:
    return world_file.with_name(f"{world_file.stem}_meshes")


def write_world(world: World, path: Path, extras: Sequence[str] = ()) -> None:
    """`extras` are further children of the `<world>`, as XML."""
    scene, shift_m, points = world.scene, -origin_m(world.road), world.road.points
    road = Road(world.road.xy_m + shift_m, points.left_width_m, points.right_width_m)
    scale = world.vehicle.scale
    full = at_full_size(road, scale)  # as the meshes are, until they are written
    low_m, high_m = full.xy_m.min(axis=0) - GROUND_MARGIN_M, full.xy_m.max(axis=0) + GROUND_MARGIN_M
    sun_rad = np.random.default_rng(world.seed).uniform(0, math.tau)
    sunlight = np.array([math.cos(sun_rad), math.sin(sun_rad), -SUN_SLOPE])
    root = _skeleton(scene, (scale * low_m, scale * high_m), sunlight, [*extras, _road(road)])

    folder, layer_m = meshes_folder(path), LAYER_SHARE * world.rig.height_m / scale
    shapes = place_scenery(full, scene, world.seed)
    surfaces = [
        *meshes.scenery_surfaces(shapes),
        meshes.panel_surface(place_panels(full, scene, world.seed)),
        *meshes.road_surfaces(full, scene, layer_m),
        meshes.verge_surface(low_m, high_m, layer_m),
    ]
    (ground,) = root.iterfind(f"world/model[@name='{WORLD_NAME}']/link")
    tile_m = max(TILE_M, full.length_m / MAX_TILES)
    for tile in write_meshes(folder, surfaces, scene, world.seed, tile_m, scale):
        _add_mesh(ground, tile)
    if scene.shadow > 0 and len(discs_m := meshes.shadow_triangles_m(shapes, sunlight, layer_m)):
        write_plain_mesh(folder / "shadows.obj", scale * discs_m)
        shadows = _add_mesh(ground, folder / "shadows.obj")
        SubElement(shadows, "transparency").text = words([(1 - scene.shadow) ** GAMMA])
        SubElement(SubElement(shadows, "material"), "diffuse").text = "0 0 0"
    if world.road.source is not None:
        root[0].extend(own_models(world.road.source, shift_m))
    ElementTree.indent(root)
    files.write_bytes(path, ElementTree.tostring(root, "utf-8", xml_declaration=True))


def _skeleton(
    scene: Scene, bounds_m: tuple[np.ndarray, np.ndarray], sunlight: np.ndarray, extras: list[str]
) -> Element:
    low_m, high_m = bounds_m
    sky = np.mean([scene.sky, scene.haze], axis=0) * scene.light
    return ElementTree.fromstring(f"""
    <sdf version="1.11" xmlns:gz="{GZ_NAMESPACE}">
      <world name="{WORLD_NAME}">
        <gravity>0 0 {-GRAVITY_MPS2}</gravity>
        <scene>
          <ambient>{AMBIENT} {AMBIENT} {AMBIENT}</ambient>
          <background>{words(np.minimum(sky, 1) ** GAMMA)}</background>
          <shadows>false</shadows><grid>false</grid><origin_visual>false</origin_visual>
        </scene>
        <light name="sun" type="directional">
          <direction>{words(sunlight)}</direction>
          <diffuse>{SUN} {SUN} {SUN}</diffuse><specular>0 0 0</specular>
          <visualize>false</visualize>
        </light>
        <model name="{WORLD_NAME}">
          <static>true</static>
          <link name="ground">
            <collision name="ground">
              <pose>{words((low_m + high_m) / 2)} -5 0 0 0</pose>
              <geometry><box><size>{words(high_m - low_m)} 10</size></box></geometry>
            </collision>
          </link>
        </model>
        {"".join(extras)}
      </world>
    </sdf>""")


def _add_mesh(link: Element, mesh: Path) -> Element:
    visual = element = SubElement(link, "visual", name=mesh.stem)
    for tag in ("geometry", "mesh", "uri"):
        element = SubElement(element, tag)
    element.text = f"{mesh.parent.name}/{mesh.name}"
    return visual


def _road(road: Road) -> str:
    """Gazebo ignores it, and `circuit=` reads it."""
    width_m = np.median(road.points.left_width_m + road.points.right_width_m)
    at = road.sample(np.linspace(0, road.length_m, len(road.xy_m) // 4 + 2))
    middle_m = at.offset((at.left_width_m - at.right_width_m) / 2)
    points = "".join(f"<point>{x_m:.4f} {y_m:.4f} 0</point>" for x_m, y_m in middle_m)
    return f'<road name="road"><width>{width_m:.4f}</width>{points}</road>'

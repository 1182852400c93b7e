"""The cameras' views of a flat world."""

import math
from collections.abc import Sequence

import numpy as np

from iliar.camera.rig import Rig
from iliar.sim.base import World
from iliar.sim.builtin import shaders, textures
from iliar.sim.builtin.ground import map_ground
from iliar.sim.builtin.panel_shader import draw_panels
from iliar.sim.panels import COLOUR, CORNER, FIRST_SIDE, place_panels
from iliar.sim.scene import Scene
from iliar.sim.scenery import RED, at_full_size, place_scenery
from iliar.vehicle.messages import State

FAR_M = 300.0
LONGEST_SAMPLE_M = 4.0
MAX_SAMPLES_PER_ROW = 6


class Renderer:
    """It works at full size: a model world looks the same to a camera that shrinks with it."""

    def __init__(self, world: World) -> None:
        scene, rig = world.scene, world.rig
        rng = np.random.default_rng(world.seed)
        self._rig, self._cameras, self._scale = rig, rig.cameras, world.vehicle.scale
        road, pitch_rad = at_full_size(world.road, self._scale), self._cameras[0].pitch_down_rad
        self._lens = shaders.Lens(rig.focal_px, rig.height_m / self._scale, pitch_rad)
        self._shapes = place_scenery(road, scene, world.seed)
        self._shapes[:, RED:] *= 255 * scene.light
        self._places = self._shapes[:, 0] + 1j * self._shapes[:, 1]
        self._panels = place_panels(road, scene, world.seed)
        self._panels[:, COLOUR] *= 255 * scene.light
        middles_m = self._panels[:, CORNER] + self._panels[:, FIRST_SIDE] / 2
        self._panel_places = middles_m @ (1, 1j, 0)
        self._ground = map_ground(road, self._shapes, sun_rad=rng.uniform(0, math.tau))
        self._paint = _paint(scene)
        self._lines = _scan_lines(rig, self._lens)
        sky_rows = int(self._lines.row[0]) if len(self._lines.row) else rig.height_px
        self._sky_lookup = _sky_lookup(rig, self._lens, sky_rows)
        self._sky = textures.sky_panorama(scene, rng, int(self._sky_lookup[0].max(initial=0)) + 1)

    def render(self, state: State, turns_rad: Sequence[float] = ()) -> np.ndarray:
        """(cameras, height, width, 3) uint8 RGB, from left to right."""
        rig, grain = self._rig, textures.grain_pyramid()
        mount_m = complex(*state.ahead(rig.forward_m)) / self._scale
        distance_m = np.abs(self._places - mount_m)
        (near,) = np.nonzero(distance_m < shaders.SCENERY_RANGE_M)
        farthest_first = self._shapes.take(near[np.argsort(-distance_m[near], kind="stable")], 0)
        panels = self._panels[np.argsort(-np.abs(self._panel_places - mount_m))]

        images = np.empty((len(rig.names), rig.height_px, rig.width_px, 3), np.uint8)
        for image, camera, turn_rad in zip(
            images, self._cameras, turns_rad or (0, 0, 0), strict=False
        ):
            yaw_rad = state.heading_rad + camera.yaw_rad + turn_rad
            place_m = state.to_world_frame(np.array(complex(camera.forward_m, camera.left_m)))
            place_m = place_m / self._scale
            turn = round(yaw_rad / math.tau * textures.SKY_COLUMNS)
            shaders.draw_sky(image, self._sky, *self._sky_lookup, turn)
            view = (image, float(place_m.real), float(place_m.imag), yaw_rad, self._lens)
            shaders.draw_ground(*view, self._lines, self._ground, self._paint, *grain)
            nearness = np.zeros(image.shape[:2], np.float32)
            if len(panels):
                draw_panels(*view, panels, self._paint, nearness)
            shaders.draw_shapes(*view, farthest_first, self._paint, *grain, nearness)
        return images


def _paint(scene: Scene) -> shaders.Paint:
    under_lines = scene.asphalt if scene.paved else scene.verge
    colours = [under_lines, scene.shoulder, scene.verge, scene.marking, scene.haze]
    colours.append(scene.centre_marking or scene.marking)
    figures = [float(getattr(scene, name)) for name in shaders.Paint._fields[1:-2]]
    lit = np.array(colours, np.float32) * np.float32(255 * scene.light)
    return shaders.Paint._make([lit, *figures, *scene.tile_m])


def _scan_lines(rig: Rig, lens: shaders.Lens) -> shaders.ScanLines:
    cos, sin = math.cos(lens.pitch_rad), math.sin(lens.pitch_rad)

    def depth_and_ahead_m(row: float) -> tuple[float, float]:
        down = (row - (rig.height_px - 1) / 2) / lens.focal_px
        depth_m = lens.height_m / max(sin + down * cos, lens.height_m / FAR_M)
        return depth_m, depth_m * (cos - down * sin)

    lines = []
    for row in range(rig.height_px):
        if depth_and_ahead_m(row)[0] > 0.999 * FAR_M:
            continue
        span_m = depth_and_ahead_m(row - 0.5)[1] - depth_and_ahead_m(row + 0.5)[1]
        count = min(math.ceil(span_m / LONGEST_SAMPLE_M), MAX_SAMPLES_PER_ROW)
        for sample in range(count):
            depth_m, ahead_m = depth_and_ahead_m(row - 0.5 + (sample + 0.5) / count)
            length_m = min(span_m / count, 2 * LONGEST_SAMPLE_M)
            level = math.ceil(math.log2(span_m / textures.TEXEL_M))
            level = min(max(level, 0), textures.GRAIN_LEVELS - 1)
            lines.append((row, 1 / count, ahead_m, depth_m / lens.focal_px, length_m, level))
    row_at, *reals, level_at = np.array(lines).reshape(-1, 6).T.copy()
    weight, ahead, width, length = reals
    return shaders.ScanLines(row_at.astype(int), weight, ahead, width, length, level_at.astype(int))


def _sky_lookup(rig: Rig, lens: shaders.Lens, rows: int) -> tuple[np.ndarray, np.ndarray]:
    """For each pixel above the horizon, its row and column in the panorama at zero yaw."""
    down = (np.arange(rows)[:, None] - (rig.height_px - 1) / 2) / lens.focal_px
    left = ((rig.width_px - 1) / 2 - np.arange(rig.width_px)) / lens.focal_px
    ahead = math.cos(lens.pitch_rad) - down * math.sin(lens.pitch_rad)
    up = -math.sin(lens.pitch_rad) - down * math.cos(lens.pitch_rad)
    elevation_rad = np.maximum(np.arctan2(up, np.hypot(ahead, left)), 0)
    columns = np.rint(np.arctan2(left, ahead) / math.tau * textures.SKY_COLUMNS)
    return (elevation_rad * textures.SKY_ROWS_PER_RAD).astype(np.int32), columns.astype(np.int32)

"""The road, its markings and the scenery as triangles."""

import math
from typing import NamedTuple

import numpy as np
from scipy.spatial import ConvexHull, KDTree

from iliar.road.path import Road, RoadPoints
from iliar.sim import panels, scenery
from iliar.sim.scene import Scene

CROSSED_DEPTH_M = 0.15  # an edge line stops where it lies this much too deep in the road
EDGE_TOLERANCE_SHARE = 0.001  # of the road's width
LONGEST_STRIP_SAMPLES = 16


class Surface(NamedTuple):
    """Triangles, anticlockwise from outside. `paint` is a colour of the scene, or one for each."""

    triangles_m: np.ndarray  # (N, 3, 3)
    paint: str | np.ndarray


def road_surfaces(road: Road, scene: Scene, layer_m: float) -> list[Surface]:
    """The markings lie at height 0, and each further surface `layer_m` below the last."""
    stations_m = _stations_m(road)
    at = road.sample(stations_m)
    left_m, right_m = at.left_width_m, -at.right_width_m
    surfaces = []
    if scene.paved:
        surfaces.append(Surface(_lift(_strip(at, left_m, right_m), -layer_m), "asphalt"))
    if scene.paved and scene.shoulder_m > 0:
        sides = [_strip(at, left_m + scene.shoulder_m, left_m)]
        sides += [_strip(at, right_m, right_m - scene.shoulder_m)]
        surfaces.append(Surface(_lift(np.vstack(sides), -2 * layer_m), "shoulder"))
    if scene.edge_line_m > 0:
        lines = [_edge_line(road, stations_m, side, scene) for side in (1, -1)]
        surfaces.append(Surface(_lift(np.vstack(lines), 0.0), "marking"))
    if scene.centre_line_m > 0:
        middles_m = np.arange(scene.dash_m, road.length_m, 2 * scene.dash_m)
        dashes = road.sample(np.linspace(-0.5, 0.5, 3)[:, None] * scene.dash_m + middles_m)
        line = _strip(dashes, scene.centre_line_m / 2, -scene.centre_line_m / 2)
        own_colour = scene.centre_marking
        paint = "marking" if own_colour is None else np.tile(own_colour, (len(line), 1))
        surfaces.append(Surface(_lift(line, 0.0), paint))
    return surfaces


def verge_surface(low_m: np.ndarray, high_m: np.ndarray, layer_m: float) -> Surface:
    (west, south), (east, north) = low_m, high_m
    quad = np.array([[west, south], [east, south], [east, north], [west, north]])
    return Surface(_lift(_halves(quad), -3 * layer_m), "verge")


def scenery_surfaces(shapes: np.ndarray) -> list[Surface]:
    box = [(x, y, z) for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)]
    turns_rad = np.arange(10) * math.tau / 10
    rings = np.c_[np.cos(turns_rad), np.sin(turns_rad), np.resize([0.45, -0.45], 10)]
    ball = [*rings, (0, 0, 1), (0, 0, -1)]
    surfaces = []
    for is_round, corners in enumerate((box, ball)):
        unit = _solid(np.array(corners, float))
        kind = shapes[shapes[:, scenery.ROUND] == is_round]
        size_m = kind[:, None, None, [scenery.HALF_WIDTH, scenery.HALF_WIDTH, scenery.HALF_HEIGHT]]
        triangles_m = kind[:, None, None, [scenery.X, scenery.Y, scenery.Z]] + unit * size_m
        colours = np.repeat(kind[:, scenery.RED :], len(unit), axis=0)
        surfaces.append(Surface(triangles_m.reshape(-1, 3, 3), colours))
    return surfaces


def panel_surface(table: np.ndarray) -> Surface:
    """Both faces of each panel."""
    sides = table[:, panels.FIRST_SIDE : panels.SECOND_SIDE + 1]
    corners_m = table[:, None, panels.CORNER] + np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) @ sides
    triangles_m = corners_m[:, [0, 1, 2, 0, 2, 3, 2, 1, 0, 3, 2, 0]].reshape(-1, 3, 3)
    return Surface(triangles_m, np.repeat(table[:, panels.COLOUR], 4, axis=0))


def shadow_triangles_m(shapes: np.ndarray, sunlight: np.ndarray, height_m: float) -> np.ndarray:
    """A disc where each crown shades the ground. The renderer's own shadows are too slow."""
    crowns = shapes[shapes[:, scenery.ROUND] == 1]
    turns_rad = np.arange(8) * math.tau / 8
    rim = np.c_[np.cos(turns_rad), np.sin(turns_rad), np.zeros(8)]
    disc = rim[[(0, corner, corner + 1) for corner in range(1, 7)]]
    middles_m = crowns[:, [scenery.X, scenery.Y, scenery.Z]]
    middles_m = middles_m + sunlight * (height_m - middles_m[:, 2:]) / sunlight[2]
    radii_m = 1.3 * crowns[:, scenery.HALF_WIDTH, None, None, None]
    return (middles_m[:, None, None] + radii_m * disc).reshape(-1, 3, 3)


def normals(triangles_m: np.ndarray) -> np.ndarray:
    first, second, third = triangles_m.transpose(1, 0, 2)
    across = np.cross(second - first, third - first)
    return across / np.maximum(np.linalg.norm(across, axis=1, keepdims=True), 1e-12)


def _stations_m(road: Road) -> np.ndarray:
    """Few on a straight and many in a corner: software rendering pays for every triangle."""
    points = road.points
    tolerance_m = EDGE_TOLERANCE_SHARE * (points.left_width_m + points.right_width_m)
    edges = np.stack([points.offset(points.left_width_m), points.offset(-points.right_width_m)])
    bend_per_m = np.linalg.norm(np.diff(edges, 2, axis=1), axis=2).max(axis=0) / road.spacing_m**2
    per_sample = road.spacing_m * np.sqrt(np.pad(bend_per_m, 1, "edge") / (8 * tolerance_m))
    count = np.cumsum(np.clip(per_sample, 1 / LONGEST_STRIP_SAMPLES, 1))
    return np.interp(
        np.linspace(count[0], count[-1], math.ceil(count[-1]) + 1), count, road.stations_m
    )


def _edge_line(road: Road, stations_m: np.ndarray, side: int, scene: Scene) -> np.ndarray:
    """It stops where another stretch of the road crosses it."""
    width_m, inset_m = scene.edge_line_m, scene.edge_inset_m

    def middle_m(at: RoadPoints) -> np.ndarray:
        return side * ((at.left_width_m if side > 0 else at.right_width_m) - inset_m)

    def crossed(at: RoadPoints) -> np.ndarray:
        return _depth_in_road_m(road, at.offset(middle_m(at))) > inset_m + CROSSED_DEPTH_M

    stations_m = np.union1d(stations_m, road.stations_m[1:][np.diff(crossed(road.points))])
    at = road.sample(stations_m)
    line = _strip(at, middle_m(at) + width_m / 2, middle_m(at) - width_m / 2)
    return line[np.repeat(~crossed(road.sample((stations_m[1:] + stations_m[:-1]) / 2)), 2)]


def _strip(at: RoadPoints, left_m: np.ndarray | float, right_m: np.ndarray | float) -> np.ndarray:
    """The (N, 3, 2) triangles between two offsets, along the first axis of `at`."""
    left, right = at.offset(left_m), at.offset(right_m)
    return _halves(np.stack([right[:-1], right[1:], left[1:], left[:-1]], axis=-2))


def _halves(quads: np.ndarray) -> np.ndarray:
    return quads[..., [0, 1, 2, 0, 2, 3], :].reshape(-1, 3, 2)


def _lift(triangles_m: np.ndarray, height_m: float) -> np.ndarray:
    lifted = np.pad(triangles_m, ((0, 0), (0, 0), (0, 1)), constant_values=height_m)
    # Inside a corner tighter than the road is wide, a strip folds over.
    return _facing(lifted, np.array([0.0, 0.0, 1.0]))


def _solid(corners: np.ndarray) -> np.ndarray:
    hull = ConvexHull(corners)
    return _facing(corners[hull.simplices], hull.equations[:, :3])


def _facing(triangles_m: np.ndarray, outward: np.ndarray) -> np.ndarray:
    backwards = (normals(triangles_m) * outward).sum(axis=1) < 0
    return np.where(backwards[:, None, None], triangles_m[:, ::-1], triangles_m)


def _depth_in_road_m(road: Road, xy_m: np.ndarray) -> np.ndarray:
    nearest = KDTree(road.xy_m).query(xy_m)[1]
    at = RoadPoints(*(values[nearest] for values in road.points))
    left_m = ((xy_m - at.offset(0)) * (at.offset(1) - at.offset(0))).sum(axis=1)
    return np.minimum(at.left_width_m - left_m, at.right_width_m + left_m)

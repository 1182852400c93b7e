"""Trees, posts and buildings beside a road, as simple upright shapes."""

from functools import lru_cache

import numpy as np
from scipy.spatial import KDTree

from iliar.road.path import Road
from iliar.sim.scene import Scene

# A shape is one row of these columns. Z is the height of its middle; ROUND is 1 or 0 (a box).
X, Y, Z, HALF_WIDTH, HALF_HEIGHT, ROUND, RED, GREEN, BLUE = range(9)
BARK, POST = (0.27, 0.2, 0.14), (0.92, 0.92, 0.9)


@lru_cache(maxsize=1)  # a drive goes through many appearances of one road
def at_full_size(road: Road, scale: float) -> Road:
    """Both simulators lay out a scene at full size, whatever the car's scale."""
    points = road.points
    return Road(road.xy_m / scale, points.left_width_m / scale, points.right_width_m / scale)


@lru_cache(maxsize=1)
def _centre_line(road: Road) -> KDTree:
    return KDTree(road.xy_m)


def clearance_m(road: Road, xy_m: np.ndarray, enough_m: float = np.inf) -> np.ndarray:
    """How far (..., 2) places are from the road's edge. Beyond `enough_m` it may say infinity."""
    widths_m = np.maximum(road.points.left_width_m, road.points.right_width_m)
    reach_m = widths_m.max() + enough_m
    distance_m, nearest = _centre_line(road).query(xy_m, distance_upper_bound=reach_m)
    return distance_m - widths_m.take(nearest, mode="clip")


def roadside_places(
    road: Road, per_km: float, nearest_m: float, farthest_m: float, rng: np.random.Generator
) -> np.ndarray:
    count = round(per_km * road.length_m / 1000)
    at = road.sample(rng.uniform(0, road.length_m, count))
    gap_m = nearest_m + (farthest_m - nearest_m) * rng.random(count) ** 2
    left = rng.random(count) < 0.5
    xy_m = at.offset(np.where(left, at.left_width_m + gap_m, -at.right_width_m - gap_m))
    return xy_m[clearance_m(road, xy_m, nearest_m) > 0.7 * nearest_m]


def place_scenery(road: Road, scene: Scene, seed: int) -> np.ndarray:
    """An (N, 9) table of shapes, in metres, none of which stands on the road."""
    rng = np.random.default_rng(seed)
    trees = roadside_places(road, scene.trees_per_km, 3.5, 60, rng)
    crown_m, trunk_m = rng.uniform(1.2, 3, len(trees)), rng.uniform(0.4, 2.6, len(trees))
    tall_m = crown_m * rng.uniform(0.9, 1.6, len(trees))
    leaves = np.array(scene.foliage) * rng.uniform(0.75, 1.3, (len(trees), 3))
    posts = roadside_places(road, scene.posts_per_km, 1.0, 1.6, rng)
    houses = roadside_places(road, scene.buildings_per_km, 16, 70, rng)
    wide_m, high_m = rng.uniform(3, 8, len(houses)), rng.uniform(1.5, 5, len(houses))
    walls = rng.uniform(0.45, 0.85, (len(houses), 1)) * rng.uniform(0.8, 1.15, (len(houses), 3))

    def shapes(xy_m: np.ndarray, size: tuple[np.ndarray | float, ...], rgb: object) -> np.ndarray:
        columns = np.broadcast_arrays(*xy_m.T, *size, *np.clip(np.asarray(rgb), 0, 1).T)
        return np.column_stack(columns)

    return np.vstack(
        [
            shapes(trees, (trunk_m, crown_m / 10, trunk_m, 0), BARK),
            shapes(trees, (trunk_m + tall_m * 0.9, crown_m, tall_m, 1), leaves),
            shapes(posts, (0.5, 0.07, 0.5, 0), POST),
            shapes(houses, (high_m, wide_m, high_m, 0), walls),
            shapes(houses, (2 * high_m + 0.3, wide_m + 0.4, 0.4, 0), walls * (0.7, 0.4, 0.35)),
        ]
    )

"""Barriers, a room with its clutter, and marks on the floor, as flat coloured parallelograms."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import ConvexHull

from iliar.road.path import Road
from iliar.sim.scene import Scene
from iliar.sim.scenery import clearance_m, roadside_places

# A table of panels is (N, 4, 3): a corner, the two sides that leave it, and the colour.
CORNER, FIRST_SIDE, SECOND_SIDE, COLOUR = range(4)
WALL_HEIGHT_M = 45.0
LIFT_M = 0.02  # of a mark or a print from what it lies on
ROUND_ONCE = np.array([1, 1j, -1, -1j, 1])


def place_panels(road: Road, scene: Scene, seed: int) -> np.ndarray:
    """At full size. Places on the ground are complex numbers here."""
    rng = np.random.default_rng([seed, 1])
    tables = [np.empty((0, 4, 3))]
    if scene.barrier_m:
        tables += _barriers(road, scene, rng)
    if scene.room_m:
        walls = _rectangle(road, scene.room_m)
        paint = rng.uniform(0.35, 0.95) * rng.uniform(0.85, 1.1, 3)
        tables += _printed(_upright(walls[:-1], walls[1:], WALL_HEIGHT_M, paint), 14, rng)
    if scene.clutter_per_km:
        tables.append(_clutter(road, scene, rng))
    if scene.marks_per_km:
        tables.append(_marks(road, scene, rng))
    if scene.start_line_m:
        at = road.sample(0.0)
        right, left = at.offset(np.array([-at.right_width_m, at.left_width_m])) @ (1, 1j)
        along = scene.start_line_m * np.exp(1j * at.heading_rad)
        tables.append(_table(right, 2 * LIFT_M, left - right, along, 0.0, scene.marking))
    return np.vstack(tables)


def _barriers(road: Road, scene: Scene, rng: np.random.Generator) -> list[np.ndarray]:
    gap_m = scene.barrier_gap_m
    if scene.barrier_follows_road:
        at = road.sample(np.linspace(0, road.length_m, round(road.length_m / 4) + 2))
        sides = np.array([at.offset(at.left_width_m + gap_m), at.offset(-at.right_width_m - gap_m)])
        clear = clearance_m(road, sides) > 0.6 * gap_m
        kept, posts = clear[:, :-1] & clear[:, 1:], sides @ (1, 1j)
        starts, ends, prints = posts[:, :-1][kept], posts[:, 1:][kept], 0
    else:
        posts = _rectangle(road, gap_m) if rng.random() < 0.5 else _hull(road, gap_m)
        starts, ends, prints = posts[:-1], posts[1:], int(rng.integers(120)) // len(posts)
    paint = np.array(scene.barrier) * rng.uniform(0.93, 1.07, (len(starts), 1))
    return _printed(_upright(starts, ends, scene.barrier_m, paint), prints, rng)


def _rectangle(road: Road, gap_m: float) -> np.ndarray:
    reach_m = _half_width_m(road) + gap_m
    (west, south), (east, north) = road.xy_m.min(axis=0) - reach_m, road.xy_m.max(axis=0) + reach_m
    return np.array([west, east, east, west, west]) + 1j * np.array(
        [south, south, north, north, south]
    )


def _hull(road: Road, gap_m: float) -> np.ndarray:
    turns = np.exp(2j * np.pi * np.arange(12) / 12)
    reach_m = _half_width_m(road) / np.cos(np.pi / 12) + gap_m
    rim = ((road.xy_m[::8] @ (1, 1j))[:, None] + reach_m * turns).ravel()
    corners = ConvexHull(np.c_[rim.real, rim.imag]).vertices
    return rim[np.r_[corners, corners[0]]]


def _half_width_m(road: Road) -> float:
    return float(max(road.points.left_width_m.max(), road.points.right_width_m.max()))


def _clutter(road: Road, scene: Scene, rng: np.random.Generator) -> np.ndarray:
    """Boxes from the size of a chair's leg to that of a cupboard."""
    xy_m = roadside_places(road, scene.clutter_per_km, 5, max(scene.room_m, 30), rng)
    count = len(xy_m)
    half_m = np.minimum(0.4 * 25 ** rng.random(count), 0.5 * clearance_m(road, xy_m))
    diagonals = half_m * np.exp(2j * np.pi * rng.random(count))
    corners = (xy_m @ (1, 1j))[:, None] + diagonals[:, None] * ROUND_ONCE
    height_m = np.repeat(3 * 10 ** rng.random(count), 4)
    paint = np.repeat(_any_colours(count, rng), 4, axis=0)
    return _upright(corners[:, :-1].ravel(), corners[:, 1:].ravel(), height_m, paint)


def _marks(road: Road, scene: Scene, rng: np.random.Generator) -> np.ndarray:
    """Scuffs, patches and old tape, on the track and beside it."""
    count = round(scene.marks_per_km * road.length_m / 1000)
    at = road.sample(rng.uniform(0, road.length_m, count))
    places = at.offset(rng.uniform(-2.5, 2.5, count) * at.left_width_m) @ (1, 1j)
    turns = np.exp(2j * np.pi * rng.random(count))
    long, short = turns * 0.5 * 12 ** rng.random(count), 1j * turns * rng.uniform(0.2, 1.5, count)
    ground = np.array(scene.asphalt if scene.paved else scene.verge)
    paint = ground + (_any_colours(count, rng) - ground) * rng.uniform(0.1, 0.7, (count, 1))
    return _table(places, LIFT_M, long, short, 0.0, paint)


def _printed(walls: np.ndarray, count: int, rng: np.random.Generator) -> list[np.ndarray]:
    """The walls, and `count` posters, doors or signs on the left face of each."""
    prints = np.repeat(walls, count, axis=0)
    sides = prints[:, FIRST_SIDE : SECOND_SIDE + 1]
    shares = rng.uniform((0.2, 0.1), (1, 0.7), (len(prints), 2)) / (max(count / 4, 1), 1)
    starts = (1 - shares) * rng.random(shares.shape) ** 2
    starts[:, 0] = (1 - shares[:, 0]) * rng.random(len(prints))
    inward = np.cross((0, 0, 1), sides[:, 0])
    inward *= LIFT_M * rng.uniform(1, 5, (len(prints), 1)) / np.linalg.norm(inward, axis=1)[:, None]
    prints[:, CORNER] += (sides * starts[..., None]).sum(axis=1) + inward
    sides *= shares[..., None]
    prints[:, COLOUR] = _any_colours(len(prints), rng)
    return [walls, prints]


def _any_colours(count: int, rng: np.random.Generator) -> np.ndarray:
    grey, vividness = rng.random((2, count, 1))
    return grey + (rng.random((count, 3)) - grey) * vividness


def _upright(
    starts: np.ndarray, ends: np.ndarray, height_m: ArrayLike, paint: np.ndarray
) -> np.ndarray:
    shade = 0.85 + 0.15 * np.cos(np.angle(ends - starts) - 1)
    return _table(starts, 0.0, ends - starts, 0j, height_m, paint * shade[:, None])


def _table(
    corner: ArrayLike,
    z_m: float,
    first: ArrayLike,
    second: ArrayLike,
    rise_m: ArrayLike,
    paint: ArrayLike,
) -> np.ndarray:
    """The first side is level, and the second rises by `rise_m`."""
    vectors = ((corner, z_m), (first, 0.0), (second, rise_m))
    columns = [each for xy, z in vectors for each in (np.real(xy), np.imag(xy), z)]
    columns += list(np.clip(paint, 0, 1).T)
    return np.stack(np.broadcast_arrays(*columns), axis=-1).reshape(-1, 4, 3)

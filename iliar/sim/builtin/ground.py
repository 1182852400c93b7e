"""A map of the ground near the road, from which any point's surface can be read at once.

Each grid node holds distances, not colours. Distances interpolate exactly along a straight edge,
so a one-metre grid draws ten-centimetre lines, and only tiles near the road are stored.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numba import njit
from scipy.ndimage import maximum_filter1d
from scipy.spatial import KDTree

from iliar.road.path import Road, RoadPoints
from iliar.sim import scenery

TILE_BITS = 5
TILE = 1 << TILE_BITS
# Where two stretches meet, the later has its own channel, or their corners would be rounded off.
CHANNELS = 5
EDGE, LATER_EDGE, LATERAL, ALONG, SHADOW = range(CHANNELS)
REACH_CELLS = 9  # beyond the road's edge
SHADOW_REACH_CELLS = 5


class Ground(NamedTuple):
    origin_x_m: float
    origin_y_m: float
    cell_m: float
    tile_at: np.ndarray  # (rows, columns): an index into `tiles`, or -1 far from the road
    tiles: np.ndarray  # (N, TILE + 1, TILE + 1, 5); edges and SHADOW are negative inside


def map_ground(road: Road, shapes: np.ndarray, sun_rad: float) -> Ground:
    unshaded = _map_road(road)
    crowns = shapes[shapes[:, scenery.ROUND] == 1]
    sunward = 1.2 * crowns[:, scenery.Z, None] * (math.cos(sun_rad), math.sin(sun_rad))
    centres_m = crowns[:, :2] + sunward - (unshaded.origin_x_m, unshaded.origin_y_m)
    discs = np.c_[centres_m, 1.3 * crowns[:, scenery.HALF_WIDTH]] / unshaded.cell_m
    tiles = unshaded.tiles.copy()
    _paint_shadows(discs, unshaded.cell_m, unshaded.tile_at, tiles)
    return unshaded._replace(tiles=tiles)


@lru_cache(maxsize=1)  # a drive goes through many appearances of one road
def _map_road(road: Road) -> Ground:
    stations_m = np.linspace(0, road.length_m, math.ceil(len(road.xy_m) / 2))
    at = road.sample(stations_m)
    cell_m = min(1.0, float((at.left_width_m + at.right_width_m).min()) / 7)
    cell_m = max(cell_m, road.spacing_m)
    reach_m = np.maximum(at.left_width_m, at.right_width_m) + REACH_CELLS * cell_m
    origin_m = road.xy_m.min(axis=0) - reach_m.max() - 2 * cell_m
    # In cells from here on: x, y, how far to paint, then widths and arc length in metres.
    line = np.c_[(at.offset(0) - origin_m) / cell_m, reach_m / cell_m + 1]
    line = np.c_[
        line, at.left_width_m, at.right_width_m, stations_m, *_channels(road, at, stations_m)
    ]
    columns, rows = ((line[:, :2].max(axis=0) + line[:, 2].max()) // TILE + 2).astype(int)

    tile_at = np.full((rows, columns), -1, np.int32)
    blank = np.zeros((TILE + 1, TILE + 1, CHANNELS), np.float32)
    blank[..., EDGE] = blank[..., LATER_EDGE] = REACH_CELLS * cell_m
    blank[..., SHADOW] = SHADOW_REACH_CELLS * cell_m
    tiles = blank[None].repeat(_number_tiles(line, tile_at), axis=0)
    _paint_road(line, cell_m, tile_at, tiles, np.full(tiles.shape[:3], np.inf, np.float32))
    return Ground(float(origin_m[0]), float(origin_m[1]), cell_m, tile_at, tiles)


def _channels(road: Road, at: RoadPoints, stations_m: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which points paint EDGE, and which LATER_EDGE. They overlap, so that no seam shows."""
    touching_m = 1.2 * float((at.left_width_m + at.right_width_m).max())
    first, second = KDTree(at.offset(0)).query_pairs(touching_m, output_type="ndarray").T
    apart_m = stations_m[second] - stations_m[first]
    if road.closed:
        apart_m = np.minimum(apart_m, road.length_m - apart_m)
    later = np.zeros(len(stations_m), bool)
    later[second[apart_m > 2 * touching_m]] = True
    return ~later, maximum_filter1d(later, 9, mode="wrap")


@njit(inline="always")
def _tile_range(centre: float, reach: float, count: int) -> range:
    return range(
        max(int(centre - reach - 1) // TILE, 0), min(int(centre + reach) // TILE + 1, count)
    )


@njit(inline="always")
def _node_range(centre: float, reach: float, tile: int) -> range:
    local = centre - tile * TILE
    return range(max(math.ceil(local - reach), 0), min(math.floor(local + reach), TILE) + 1)


@njit(forceinline=True)
def _at(node: int, channel: int) -> np.uint64:
    """Unsigned, which spares Numba its check for a negative index."""
    return np.uint64(node * CHANNELS + channel)


@njit(forceinline=True)
def _lower(values: np.ndarray, node: int, channel: int, value: float) -> None:
    values[_at(node, channel)] = min(values[_at(node, channel)], value)


@njit(cache=True)
def _number_tiles(line: np.ndarray, tile_at: np.ndarray) -> int:
    count = 0
    for point in line:
        for row in _tile_range(point[1], point[2], tile_at.shape[0]):
            for column in _tile_range(point[0], point[2], tile_at.shape[1]):
                if tile_at[row, column] < 0:
                    tile_at[row, column] = count
                    count += 1
    return count


@njit(cache=True)
def _paint_road(
    line: np.ndarray, cell_m: float, tile_at: np.ndarray, tiles: np.ndarray, nearest_m: np.ndarray
) -> None:
    values, nearest_m = tiles.ravel(), nearest_m.ravel()
    for index in range(len(line) - 1):
        x, y, reach, left_m, right_m, along_m, in_edge, in_later_edge = line[index]
        dx, dy = line[index + 1, 0] - x, line[index + 1, 1] - y
        length = math.hypot(dx, dy)
        cos, sin = dx / length, dy / length
        for row in _tile_range(y, reach, tile_at.shape[0]):
            for column in _tile_range(x, reach, tile_at.shape[1]):
                across = _node_range(x, reach, column)
                for j in _node_range(y, reach, row):
                    first = (tile_at[row, column] * (TILE + 1) + j) * (TILE + 1)
                    for i in across:
                        east, north = column * TILE + i - x, row * TILE + j - y
                        ahead, left = east * cos + north * sin, north * cos - east * sin
                        beyond = ahead - min(max(ahead, 0.0), length)
                        distance_m = math.sqrt(beyond * beyond + left * left) * cell_m
                        edge_m = distance_m - (left_m if left > 0 else right_m)
                        node = first + i
                        # Where stretches overlap, the asphalt is their union.
                        if in_edge:
                            _lower(values, node, EDGE, edge_m)
                        if in_later_edge:
                            _lower(values, node, LATER_EDGE, edge_m)
                        if distance_m < nearest_m[np.uint64(node)]:
                            nearest_m[np.uint64(node)] = distance_m
                            values[_at(node, LATERAL)] = math.copysign(distance_m, left)
                            values[_at(node, ALONG)] = along_m + ahead * cell_m


@njit(cache=True)
def _paint_shadows(
    discs: np.ndarray, cell_m: float, tile_at: np.ndarray, tiles: np.ndarray
) -> None:
    values = tiles.ravel()
    for index in range(len(discs)):
        x, y, radius = discs[index]
        reach = radius + SHADOW_REACH_CELLS
        for row in _tile_range(y, reach, tile_at.shape[0]):
            for column in _tile_range(x, reach, tile_at.shape[1]):
                tile = tile_at[row, column]
                if tile < 0:
                    continue
                for j in _node_range(y, reach, row):
                    for i in _node_range(x, reach, column):
                        east, north = column * TILE + i - x, row * TILE + j - y
                        outside_m = (math.sqrt(east * east + north * north) - radius) * cell_m
                        _lower(values, (tile * (TILE + 1) + j) * (TILE + 1) + i, SHADOW, outside_m)

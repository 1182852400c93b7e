"""The per-pixel loops of the renderer, compiled by Numba.

Every edge is drawn as the share of the pixel that it covers, so nothing flickers in the distance.
Indices are unsigned where it matters, which spares Numba its check for negative ones.
"""

import math
from typing import NamedTuple

import numpy as np
from numba import njit

from iliar.sim.builtin.ground import (
    ALONG,
    CHANNELS,
    EDGE,
    LATER_EDGE,
    LATERAL,
    SHADOW,
    TILE,
    TILE_BITS,
    Ground,
)
from iliar.sim.builtin.textures import GRAIN_LEVELS, GRAIN_TEXELS, SKY_COLUMNS, TEXEL_M
from iliar.sim.scenery import HALF_HEIGHT, HALF_WIDTH, RED, ROUND, X, Y, Z

ASPHALT, SHOULDER, VERGE, MARKING, HAZE, CENTRE_MARKING = range(6)
JOINT_M = 0.15  # between the tiles of a floor
LIGHT_POOL_LEVEL, LIGHT_POOL_M = 4, 6.0  # the grain that uneven light reads, and its texel
SCENERY_RANGE_M = 220.0

kernel = njit(cache=True, fastmath=True, error_model="numpy", nogil=True)
# Not cached: the kernels contain them.
inline = njit(fastmath=True, error_model="numpy", forceinline=True)


class Lens(NamedTuple):
    focal_px: float
    height_m: float
    pitch_rad: float


class Paint(NamedTuple):
    colours: np.ndarray  # (6, 3), from 0 to 255, light included
    visibility_m: float
    shadow: float
    grain: float
    edge_line_m: float
    centre_line_m: float
    dash_m: float
    shoulder_m: float
    edge_inset_m: float
    paved: float
    uneven_light: float
    tile_length_m: float
    tile_width_m: float


class ScanLines(NamedTuple):
    """The lines on the ground that image rows see. A far row averages several."""

    row: np.ndarray
    weight: np.ndarray
    ahead_m: np.ndarray
    pixel_width_m: np.ndarray
    pixel_length_m: np.ndarray
    grain_level: np.ndarray


@inline
def unit(value: float) -> float:
    return min(max(value, 0.0), 1.0)


@inline
def _band(offset: float, width: float, per_blur: float) -> float:
    """How much of a pixel, 1 / per_blur wide, a stripe covers that is `offset` from it."""
    half = width / 2
    return unit(0.5 + (offset + half) * per_blur) - unit(0.5 + (offset - half) * per_blur)


@inline
def _read(tiles: np.ndarray, node: tuple, channel: int) -> tuple:
    """A channel of the ground map between nodes, and its slopes per cell east and north."""
    first, u, v = node
    south, north = first + channel, first + channel + (TILE + 1) * CHANNELS
    low, high = tiles[np.uint64(south)], tiles[np.uint64(north)]
    low_slope = tiles[np.uint64(south + CHANNELS)] - low
    high_slope = tiles[np.uint64(north + CHANNELS)] - high
    low, high = low + u * low_slope, high + u * high_slope
    return low + v * (high - low), low_slope + v * (high_slope - low_slope), high - low


@inline
def _blur(east: float, north: float, footprint: tuple) -> float:
    """How much a value with these slopes changes over one pixel's patch of ground."""
    wide_x, wide_y, long_x, long_y = footprint
    return abs(east * wide_x + north * wide_y) + abs(east * long_x + north * long_y) + 1e-3


@inline
def _centre_dash(
    tiles: np.ndarray, node: tuple, footprint: tuple, cell_m: float, line_m: float, dash_m: float
) -> float:
    left_m, east, north = _read(tiles, node, LATERAL)
    stripe = _band(left_m, line_m, 1 / _blur(east, north, footprint))
    # A slope steeper than a distance can have is the seam between two stretches that cross.
    if stripe <= 0 or abs(east) + abs(north) > 1.6 * cell_m:
        return 0.0
    along_m, east, north = _read(tiles, node, ALONG)
    blur_m = _blur(east, north, footprint)
    dash = unit(0.5 + (dash_m / 2 - abs(along_m % (2 * dash_m) - dash_m)) / blur_m)
    return stripe * (dash + (0.5 - dash) * unit(blur_m / dash_m - 0.5))


@inline
def _grain(texture: np.ndarray, start: int, size: int, x: float, y: float) -> float:
    i, j, mask = int(x), int(y), size - 1
    u, v = x - i, y - j
    low, high = start + (j & mask) * size, start + ((j + 1) & mask) * size
    west, east = i & mask, (i + 1) & mask
    below = texture[np.uint64(low + west)] * (1 - u) + texture[np.uint64(low + east)] * u
    above = texture[np.uint64(high + west)] * (1 - u) + texture[np.uint64(high + east)] * u
    return below + v * (above - below)


@inline
def _tiled(x_m: float, y_m: float, blur_m: float, paint: Paint) -> float:
    """The brightness of a floor whose tiles all differ a little, with dark joints between."""
    length_m, width_m = paint.tile_length_m, paint.tile_width_m
    across = math.floor(y_m / width_m)
    x_m += (length_m - width_m) * across * 0.37  # planks are staggered
    along = math.floor(x_m / length_m)
    off_x_m, off_y_m = x_m - (along + 0.5) * length_m, y_m - (across + 0.5) * width_m
    to_joint_m = min(length_m / 2 - abs(off_x_m), width_m / 2 - abs(off_y_m))
    own = ((along * 7919 + across * 104729) ** 2 >> 5 & 15) / 15 - 0.5
    return 1 + 0.2 * own * unit(2 - blur_m / width_m) - 0.5 * _band(to_joint_m, JOINT_M, 1 / blur_m)


@kernel
def draw_sky(
    image: np.ndarray, panorama: np.ndarray, rows: np.ndarray, columns: np.ndarray, turn: int
) -> None:
    pixels, sky, ups, arounds = image.ravel(), panorama.ravel(), rows.ravel(), columns.ravel()
    for pixel in range(len(ups)):
        seen = ups[pixel] * SKY_COLUMNS + (arounds[pixel] + turn) % SKY_COLUMNS
        for channel in range(3):
            pixels[np.uint64(3 * pixel + channel)] = sky[np.uint64(3 * seen + channel)]


@kernel
def draw_ground(
    image: np.ndarray,
    x_m: float,
    y_m: float,
    yaw_rad: float,
    lens: Lens,
    lines: ScanLines,
    ground: Ground,
    paint: Paint,
    texture: np.ndarray,
    texture_starts: np.ndarray,
) -> None:
    width = image.shape[1]
    cos, sin, per_cell = math.cos(yaw_rad), math.sin(yaw_rad), 1 / ground.cell_m
    tiles, tile_at = ground.tiles.ravel(), ground.tile_at
    cell_m, colours = ground.cell_m, paint.colours
    skew_per_px = math.cos(lens.pitch_rad) / lens.focal_px
    # What each pixel of a line is made of; mixing the colours afterwards vectorises.
    layers = np.empty((6, width), np.float32)
    road, paved, marked, lit, grain = layers[0], layers[1], layers[2], layers[3], layers[4]
    dashed = layers[5]
    total = np.zeros((3, width), np.float32)

    for line in range(len(lines.row)):
        across, along = lines.pixel_width_m[line] * per_cell, lines.pixel_length_m[line] * per_cell
        step_x, step_y = across * sin, -across * cos
        first_x = (x_m - ground.origin_x_m + lines.ahead_m[line] * cos) * per_cell
        first_y = (y_m - ground.origin_y_m + lines.ahead_m[line] * sin) * per_cell
        first_x, first_y = first_x - step_x * (width - 1) / 2, first_y - step_y * (width - 1) / 2
        level = lines.grain_level[line]
        start, size = texture_starts[level], GRAIN_TEXELS >> level
        texels = ground.cell_m / (TEXEL_M * (1 << level))
        grain[:] = 0
        if level < GRAIN_LEVELS - 1:
            texel_x, texel_y = first_x * texels + 2**22, first_y * texels + 2**22
            for column in range(width):
                x, y = texel_x + column * step_x * texels, texel_y + column * step_y * texels
                grain[column] = _grain(texture, start, size, x, y)

        blur_limit_m, per_width_m = (across + 2 * along) * cell_m, 1 / lines.pixel_width_m[line]
        shadow_sharpness = (0.5 + 1 / (1 + 2 * along)) / cell_m
        column = 0
        while column < width:
            x, y = first_x + column * step_x, first_y + column * step_y
            i, j, tile = int(x), int(y), -1
            if 0 <= x < tile_at.shape[1] * TILE and 0 <= y < tile_at.shape[0] * TILE:
                tile = tile_at[np.uint64(j >> TILE_BITS), np.uint64(i >> TILE_BITS)]
            # `plain_m` becomes the distance to the nearest thing that looks different.
            on_road, on_paving, marking, dash, light, plain_m = 0.0, 0.0, 0.0, 0.0, 1.0, cell_m
            if tile >= 0:
                first = CHANNELS * ((tile * (TILE + 1) + j % TILE) * (TILE + 1) + i % TILE)
                node = (first, x - i, y - j)
                sunlit_m = _read(tiles, node, SHADOW)[0]
                light -= paint.shadow * unit(0.5 - sunlit_m * shadow_sharpness)
                edge_m, east, north = _read(tiles, node, EDGE)
                if tiles[np.uint64(first + LATER_EDGE)] < edge_m + 2 * cell_m:
                    later = _read(tiles, node, LATER_EDGE)
                    if later[0] < edge_m:
                        edge_m, east, north = later
                plain_m = edge_m - paint.shoulder_m
                if plain_m < blur_limit_m:
                    # A pixel's patch is long in the direction of its own ray.
                    skew = (column - (width - 1) / 2) * skew_per_px
                    footprint = (
                        step_x,
                        step_y,
                        along * (cos + skew * sin),
                        along * (sin - skew * cos),
                    )
                    per_blur = 1 / _blur(east, north, footprint)
                    on_road = unit(0.5 - edge_m * per_blur)
                    on_paving = unit(0.5 - plain_m * per_blur)
                    marking = _band(edge_m + paint.edge_inset_m, paint.edge_line_m, per_blur)
                    if edge_m < -cell_m:
                        off_line_m = abs(_read(tiles, node, LATERAL)[0]) - paint.centre_line_m
                        plain_m = min(off_line_m, -edge_m - paint.edge_inset_m - paint.edge_line_m)
                        if off_line_m < blur_limit_m:
                            dash = _centre_dash(
                                tiles, node, footprint, cell_m, paint.centre_line_m, paint.dash_m
                            )
                plain_m = min(plain_m, abs(sunlit_m) - 0.5 / shadow_sharpness)
            last_alike = column + (0.9 * plain_m - blur_limit_m / 2) * per_width_m
            while True:
                at = np.uint64(column)
                road[at], paved[at] = on_road * paint.paved, on_paving * paint.paved
                marked[at], dashed[at], lit[at] = min(marking + dash, 1.0), dash, light
                column += 1
                if column > last_alike or column == width:
                    break

        has_tiles = min(paint.tile_length_m, paint.tile_width_m) > 0
        for column in range(width if has_tiles or paint.uneven_light else 0):
            x, y = (first_x + column * step_x) * cell_m, (first_y + column * step_y) * cell_m
            if has_tiles and road[column] < 1:
                floor = _tiled(x, y, (across + along) * cell_m, paint)
                lit[column] *= 1 + (floor - 1) * unit(1 - paved[column] - marked[column])
            if paint.uneven_light:
                start, size = texture_starts[LIGHT_POOL_LEVEL], GRAIN_TEXELS >> LIGHT_POOL_LEVEL
                pool = _grain(texture, start, size, x / LIGHT_POOL_M + 1e4, y / LIGHT_POOL_M + 1e4)
                lit[column] *= 1 + paint.uneven_light * pool

        weight = np.float32(lines.weight[line])
        clear = np.float32(math.exp(-3 * lines.ahead_m[line] / paint.visibility_m))
        one, soft, rough = (
            np.float32(1),
            np.float32(0.05 * paint.grain),
            np.float32(0.11 * paint.grain),
        )
        for channel in range(3):
            asphalt, shoulder = colours[ASPHALT, channel], colours[SHOULDER, channel]
            verge, white = colours[VERGE, channel], colours[MARKING, channel]
            haze = colours[HAZE, channel] * (one - clear)
            dash_tint = colours[CENTRE_MARKING, channel] - white
            for column in range(width):
                colour = (
                    verge + paved[column] * (shoulder - verge) + road[column] * (asphalt - shoulder)
                )
                colour += marked[column] * (white - asphalt)
                if dash_tint:
                    colour += dashed[column] * dash_tint
                colour *= lit[column] * (
                    one + grain[column] * (rough + road[column] * (soft - rough))
                )
                total[channel, column] += weight * (colour * clear + haze)

        row = lines.row[line]
        if line + 1 == len(lines.row) or lines.row[line + 1] != row:
            pixels = image[row].ravel()
            for column in range(width):
                for channel in range(3):
                    value = min(max(np.int32(total[channel, column]), 0), 255)
                    pixels[np.uint64(3 * column + channel)] = value
            total[:] = 0


@kernel
def draw_shapes(
    image: np.ndarray,
    x_m: float,
    y_m: float,
    yaw_rad: float,
    lens: Lens,
    shapes: np.ndarray,
    paint: Paint,
    texture: np.ndarray,
    texture_starts: np.ndarray,
    nearness: np.ndarray,
) -> None:
    """Paint each shape as a card that faces the camera, in the order given.

    `nearness` is 1 / depth of what each pixel already shows.
    """
    height, width = image.shape[:2]
    cos, sin = math.cos(yaw_rad), math.sin(yaw_rad)
    cos_pitch, sin_pitch = math.cos(lens.pitch_rad), math.sin(lens.pitch_rad)
    for index in range(len(shapes)):
        shape = shapes[index]
        east_m, north_m, down_m = shape[X] - x_m, shape[Y] - y_m, lens.height_m - shape[Z]
        ahead_m, left_m = east_m * cos + north_m * sin, north_m * cos - east_m * sin
        if ahead_m * cos_pitch + down_m * sin_pitch - shape[HALF_HEIGHT] * abs(sin_pitch) < 0.5:
            continue
        scale = lens.focal_px / (ahead_m * cos_pitch + down_m * sin_pitch)
        middle_x, half_x = (width - 1) / 2 - left_m * scale, shape[HALF_WIDTH] * scale
        top_m, bottom_m = down_m - shape[HALF_HEIGHT], down_m + shape[HALF_HEIGHT]
        top = (top_m * cos_pitch - ahead_m * sin_pitch) / (ahead_m * cos_pitch + top_m * sin_pitch)
        bottom = (bottom_m * cos_pitch - ahead_m * sin_pitch) / (
            ahead_m * cos_pitch + bottom_m * sin_pitch
        )
        middle_y = (height - 1) / 2 + (top + bottom) / 2 * lens.focal_px
        half_y = (bottom - top) / 2 * lens.focal_px

        distance_m = math.hypot(east_m, north_m)
        clear = math.exp(-3 * distance_m / paint.visibility_m)
        fade = unit(5 * (1 - distance_m / SCENERY_RANGE_M))
        leafy = 0.2 * unit(half_x / 4 - 1) * shape[ROUND]
        per_x, per_y, sharpness = 1 / half_x, 1 / half_y, min(half_x, half_y) / 2
        for row in range(max(int(middle_y - half_y), 0), min(int(middle_y + half_y) + 2, height)):
            v = (row - middle_y) * per_y
            row_cover = fade * _band(row - middle_y, 2 * half_y, 1.0)
            for column in range(
                max(int(middle_x - half_x), 0), min(int(middle_x + half_x) + 2, width)
            ):
                u = (column - middle_x) * per_x
                if shape[ROUND]:
                    radius2, leaves = u * u + v * v, 0.0
                    if leafy > 0 and radius2 < 1.4:
                        leaves = leafy * _grain(
                            texture,
                            texture_starts[2],
                            GRAIN_TEXELS >> 2,
                            4 * u + 99 * shape[Z],
                            5 * v + 64,
                        )
                    cover = fade * unit(0.5 + (1 - radius2 - abs(leaves)) * sharpness)
                    brightness = clear * (1 - 0.25 * v + 0.1 * u + 1.5 * leaves)
                else:
                    cover = row_cover * _band(column - middle_x, 2 * half_x, 1.0)
                    brightness = clear * (1 + 0.08 * u)
                if cover > 0 and scale > nearness[row, column] * lens.focal_px:
                    for channel in range(3):
                        colour = shape[RED + channel] * brightness + paint.colours[
                            HAZE, channel
                        ] * (1 - clear)
                        behind = image[row, column, channel]
                        image[row, column, channel] = np.uint8(
                            min(max(behind + cover * (colour - behind), 0.0), 255.0)
                        )

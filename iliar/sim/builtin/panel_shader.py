"""The renderer's loop for panels, compiled by Numba."""

import math

import numpy as np

from iliar.sim.builtin.shaders import HAZE, Lens, Paint, inline, kernel, unit
from iliar.sim.panels import COLOUR, CORNER, FIRST_SIDE, SECOND_SIDE


@inline
def _cross(a: tuple, b: tuple) -> tuple:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@inline
def _in_pixels(east: float, north: float, up: float, view: tuple) -> tuple:
    """A vector as its column and row, each times its depth, and that depth."""
    cos, sin, cos_pitch, sin_pitch, focal_px, middle_x, middle_y = view
    ahead, left = east * cos + north * sin, north * cos - east * sin
    depth, down = ahead * cos_pitch - up * sin_pitch, -ahead * sin_pitch - up * cos_pitch
    return middle_x * depth - left * focal_px, middle_y * depth + down * focal_px, depth


@kernel
def draw_panels(
    image: np.ndarray,
    x_m: float,
    y_m: float,
    yaw_rad: float,
    lens: Lens,
    panels: np.ndarray,
    paint: Paint,
    nearness: np.ndarray,
) -> None:
    """`nearness` is 1 / depth of the panel that each pixel shows, and starts at zero."""
    height, width = image.shape[:2]
    pitch_rad = lens.pitch_rad
    turn = (math.cos(yaw_rad), math.sin(yaw_rad), math.cos(pitch_rad), math.sin(pitch_rad))
    view = (*turn, lens.focal_px, (width - 1) / 2, (height - 1) / 2)
    # How many pixels inside each of the four edges a pixel is: a × column + b × row + c.
    edges = np.empty((4, 3))
    for index in range(len(panels)):
        at, first = panels[index, CORNER], panels[index, FIRST_SIDE]
        second = panels[index, SECOND_SIDE]
        p = _in_pixels(at[0] - x_m, at[1] - y_m, at[2] - lens.height_m, view)
        u = _in_pixels(first[0], first[1], first[2], view)
        v = _in_pixels(second[0], second[1], second[2], view)
        along_u, along_v, plane = _cross(v, p), _cross(p, u), _cross(u, v)
        volume = plane[0] * p[0] + plane[1] * p[1] + plane[2] * p[2]
        if p[2] + max(u[2], 0.0) + max(v[2], 0.0) <= 0 or abs(volume) < 1e-9:
            continue
        for k in range(3):
            edges[0, k], edges[1, k] = along_u[k], plane[k] - along_u[k]
            edges[2, k], edges[3, k] = along_v[k], plane[k] - along_v[k]
        for edge in range(4):
            size = math.copysign(math.hypot(edges[edge, 0], edges[edge, 1]) + 1e-12, volume)
            for k in range(3):
                edges[edge, k] /= size
        top, bottom = 0.0, height - 1.0
        if p[2] + min(u[2], 0.0) + min(v[2], 0.0) > 0:
            rows = (
                p[1] / p[2],
                (p[1] + u[1]) / (p[2] + u[2]),
                (p[1] + v[1]) / (p[2] + v[2]),
                (p[1] + u[1] + v[1]) / (p[2] + u[2] + v[2]),
            )
            top, bottom = min(max(min(rows), top), height), max(min(max(rows) + 1, bottom), -1.0)
        distance_m = math.hypot(at[0] - x_m, at[1] - y_m)
        clear = math.exp(-3 * distance_m / paint.visibility_m)

        for row in range(int(top), int(bottom) + 1):
            low, high = 0.0, width - 1.0
            for edge in range(4):
                slope, inside = edges[edge, 0], edges[edge, 1] * row + edges[edge, 2] + 0.5
                if slope > 1e-9:
                    low = max(low, -inside / slope)
                elif slope < -1e-9:
                    high = min(high, -inside / slope)
                elif inside < 0:
                    high = -1.0
            if low > high:
                continue
            for column in range(math.ceil(low), int(high) + 1):
                near = (plane[0] * column + plane[1] * row + plane[2]) / volume
                if near <= nearness[row, column]:
                    continue
                cover = 1.0
                for edge in (0, 2):
                    one = edges[edge, 0] * column + edges[edge, 1] * row + edges[edge, 2]
                    other = edges[edge + 1, 0] * column + edges[edge + 1, 1] * row
                    cover *= unit(unit(0.5 + one) + unit(0.5 + other + edges[edge + 1, 2]) - 1)
                if cover > 0.5:
                    nearness[row, column] = near
                for channel in range(3):
                    haze, behind = paint.colours[HAZE, channel], image[row, column, channel]
                    colour = haze + clear * (panels[index, COLOUR, channel] - haze)
                    image[row, column, channel] = np.uint8(
                        min(behind + cover * (colour - behind), 255.0)
                    )

"""The three bundled circuits, from sweeping bends to hairpins and a crossing."""

import numpy as np

from iliar.road.fit import fit_road
from iliar.road.layout import round_corners
from iliar.road.path import STANDARD_WIDTH_M, Road

# x, y and radius of each corner, in metres.
CORNERS_M = {
    "circuit1": [(170, 0, 55), (170, 170, 55), (10, 125, 90), (-170, 180, 50), (-170, 0, 55)],
    "circuit2": [
        (220, 0, 30), (220, 130, 25), (110, 130, 20), (110, 240, 30), (-30, 270, 45),
        (-70, 170, 25), (-160, 200, 30), (-260, 130, 40), (-200, 0, 28),
    ],
    "circuit3": [
        (130, 0, 14), (148, 20, 14), (190, 20, 18), (215, 0, 18), (330, 0, 11), (330, 24, 11),
        (250, 70, 40), (270, 190, 22), (150, 220, 35), (90, 130, 25), (-20, 160, 20),
        (-90, 110, 30), (-90, -130, 16), (-150, -130, 14), (-170, -70, 20), (-270, -90, 10),
        (-275, -68, 10), (-200, 0, 35),
    ],
}  # fmt: skip


def bundled_road(name: str, scale: float = 1.0) -> Road:
    x_m, y_m, radii_m = np.array(CORNERS_M[name], dtype=float).T
    xy_m, half_m = round_corners(x_m + 1j * y_m, radii_m), STANDARD_WIDTH_M / 2
    return fit_road(scale * xy_m, scale * half_m, scale * half_m, name, closed=True)

"""A circuit drawn as a polygon whose corners are rounded."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

STEP_M = 2.0
EASING_M = 3.0  # a real road's curvature builds up over some metres


def round_corners(corners_m: np.ndarray, radii_m: np.ndarray) -> np.ndarray:
    """The (N, 2) centre line through complex corners; arcs shrink where they would overlap."""
    outgoing = np.roll(corners_m, -1) - corners_m
    incoming = np.roll(outgoing, 1)
    turns_rad = np.angle(outgoing / incoming)
    tangents_m = radii_m * np.abs(np.tan(turns_rad / 2))
    room = np.minimum(1, np.abs(outgoing) / (tangents_m + np.roll(tangents_m, -1) + 1e-9))
    shrink = np.minimum(room, np.roll(room, 1))

    arcs = []
    for corner, direction, turn_rad, tangent_m, radius_m in zip(
        corners_m,
        incoming / np.abs(incoming),
        turns_rad,
        tangents_m * shrink,
        radii_m * shrink,
        strict=True,
    ):
        entry = corner - direction * tangent_m
        centre = entry + 1j * direction * np.sign(turn_rad) * radius_m
        angles_rad = np.linspace(0, turn_rad, int(abs(turn_rad) * radius_m) + 2)
        arcs.append(centre + (entry - centre) * np.exp(1j * angles_rad))
    # The start line is halfway along the last side.
    start = [(arcs[-1][-1] + arcs[0][0]) / 2]
    line = np.concatenate([start, *arcs, start])
    along_m = np.r_[0, np.cumsum(np.abs(np.diff(line)))]
    even_m = np.linspace(0, along_m[-1], round(along_m[-1] / STEP_M), endpoint=False)
    line = np.interp(even_m, along_m, line)
    return gaussian_filter1d(np.c_[line.real, line.imag], EASING_M / STEP_M, axis=0, mode="wrap")

"""Makes a centre line of a logged drive, which may stand still and run past its start.

A point is a row of x, y, and the widths to the left and right, all in metres.
"""

import numpy as np
from scipy.spatial import KDTree

from iliar.road.fit import chords_m, stations_m, turns_rad

MAX_HEADING_ERROR_RAD = 0.5
SAMPLES_PER_LAP = 20_000


def without_standstills(points: np.ndarray) -> np.ndarray:
    """If a position jitters on the spot, keep only the points that move clear of the last one."""
    jitter_m = min(_width_m(points) / 20, np.ptp(points[:, :2], axis=0).max() / 200)
    moving = points[np.r_[True, chords_m(points) > 0]]
    if len(moving) < 4:
        return points
    steps_m, turned_rad = chords_m(moving), turns_rad(moving)
    shorter_m, longer_m = np.sort([steps_m[:-1], steps_m[1:]], axis=0)
    kinked = (turned_rad > 1.75) | ((turned_rad > 0.3) & (longer_m > 10 * shorter_m))
    if not (kinked & (shorter_m < jitter_m)).any():
        return points
    places, kept = (moving[:, 0] + 1j * moving[:, 1]).tolist(), [0]
    for index, place in enumerate(places):
        if abs(place - places[kept[-1]]) >= jitter_m:
            kept.append(index)
    return moving[kept]


def first_lap(points: np.ndarray) -> np.ndarray | None:
    """The points before the line passes its start, if all that follows only repeats them."""
    points = points[np.r_[True, chords_m(points) > 0]]
    if len(points) < 8:
        return None
    places = points[:, 0] + 1j * points[:, 1]
    first_step = places[1] - places[0]
    # With the start at 0, facing along the real axis.
    local = (places - places[0]) * abs(first_step) / first_step
    steps, along_m = np.diff(local), stations_m(points)
    # A point this near the start is the start again.
    line_m = -0.1 * min(abs(first_step), float(np.median(np.abs(steps))))
    crosses = (local.real[:-1] < line_m) & (local.real[1:] >= line_m)
    for last in np.flatnonzero(crosses & (np.abs(np.angle(steps)) < MAX_HEADING_ERROR_RAD)):
        if last == len(steps) - 1 and abs(local[-1]) <= _width_m(points) / 1000:
            return None  # an ordinary closed road, which repeats its first point
        tolerance_m = min(_width_m(points) / 2, along_m[last] / 100)
        aside_m = local[last].imag - local[last].real * steps[last].imag / steps[last].real
        if abs(aside_m) > tolerance_m:
            continue
        if not _stays_near(points[last + 1 :], points[: last + 2], tolerance_m):
            return None
        lap = points[: last + 1].copy()
        if abs(aside_m) > 0.1 * abs(steps[last]):  # ease onto the start, rather than jump to it
            ease_m = min(30 * abs(aside_m), along_m[last] / 2)
            share = np.clip(1 - (along_m[last] - along_m[: last + 1]) / ease_m, 0, 1)
            shift = -1j * aside_m * first_step / abs(first_step) * share**2 * (3 - 2 * share)
            lap[:, :2] += np.c_[shift.real, shift.imag]
        return lap
    return None


def _width_m(points: np.ndarray) -> float:
    return float(np.median(points[:, 2] + points[:, 3]))


def _stays_near(points: np.ndarray, line: np.ndarray, tolerance_m: float) -> bool:
    along_m = stations_m(line)
    fine_m = np.linspace(0, along_m[-1], SAMPLES_PER_LAP)
    fine = np.column_stack([np.interp(fine_m, along_m, line[:, axis]) for axis in (0, 1)])
    return bool(KDTree(fine).query(points[:, :2])[0].max() <= tolerance_m)

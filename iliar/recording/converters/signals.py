"""Values logged at times of their own, looked up at the times of frames."""

from collections.abc import Sequence

import numpy as np

from iliar.recording.converters.base import Pose

# Logs round their times, so a value this close to a frame belongs to it.
SAME_TIME_S = 0.002


def nearest(
    times_s: np.ndarray, values: np.ndarray, at_s: np.ndarray, max_age_s: float
) -> np.ndarray:
    """NaN where no value lies within `max_age_s`. `times_s` must not fall."""
    if not len(times_s):
        return np.full((len(at_s), *values.shape[1:]), np.nan)
    before, after = _neighbours(times_s, at_s)
    index = np.where(at_s - times_s[before] <= times_s[after] - at_s, before, after)
    found = values[index].astype(float)
    found[np.abs(times_s[index] - at_s) > max_age_s] = np.nan
    return found


def interpolated(
    times_s: np.ndarray, values: np.ndarray, at_s: np.ndarray, max_age_s: float
) -> np.ndarray:
    """Linear between known values. Beyond them, or in a gap, a value holds for half a step."""
    known = np.isfinite(values)
    times_s, values = times_s[known], values[known]
    if len(times_s) < 2:
        return nearest(times_s, values, at_s, SAME_TIME_S)
    step_s = float(np.median(np.diff(times_s)))
    before, after = _neighbours(times_s, at_s)
    between = (times_s[before] <= at_s) & (at_s <= times_s[after])
    between &= times_s[after] - times_s[before] <= 2 * max_age_s
    between &= np.isnan(nearest(times_s, values, at_s, SAME_TIME_S))
    held = nearest(times_s, values, at_s, min(step_s / 2 + SAME_TIME_S, max_age_s))
    return np.where(between, np.interp(at_s, times_s, values), held)


def latest(times_s: np.ndarray, values: np.ndarray, at_s: np.ndarray) -> np.ndarray:
    """For a state, such as the gear, that holds until it is changed. NaN before the first."""
    return np.r_[np.nan, values][np.searchsorted(times_s, at_s, side="right")]


def as_pose(values: Sequence[float] | np.ndarray) -> Pose | None:
    x_m, y_m, heading_rad = map(float, values)
    return (x_m, y_m, heading_rad) if np.isfinite(values).all() else None


def _neighbours(times_s: np.ndarray, at_s: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    after = np.searchsorted(times_s, at_s).clip(max=len(times_s) - 1)
    return (after - 1).clip(0), after

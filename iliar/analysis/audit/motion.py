"""How the camera moved between frames, from the corners that can be followed through them.

A corner's two rays and the camera's path lie in one plane, however far away the corner is. The path
runs along the ground, so the pitch that puts most corners in such planes is the camera's.
"""

from typing import NamedTuple

import cv2
import numpy as np

from iliar.camera import jpeg
from iliar.camera.rig import Camera
from iliar.camera.warp import projection

MAX_WIDTH_PX = 320
CORNERS, MIN_CORNERS = 60, 15
ROUND_TRIP_PX = 0.5  # a corner that is followed there and back must end this near its start
STILL_PX = 0.3  # what moves less may be the bonnet
NOISE_PX = (4.0, 2.0, 1.0, 0.5, 0.5)  # at each step of the fit, which so sheds its outliers
SHAKE_RAD = 0.003  # the usual roll and pitch of the body between two frames
MAX_PITCH_ERROR_RAD = 0.45
COARSE_STEPS, FINE_STEPS = 13, 9


class Tracks(NamedTuple):
    """For pairs of frames. Positions run from −1 to 1 between a picture's edges."""

    before: np.ndarray  # (pairs, CORNERS, 2), padded with NaN
    after: np.ndarray
    width_px: int


class Motion(NamedTuple):
    turns_rad: np.ndarray  # of each pair, to the left
    pitch_errors_rad: np.ndarray  # further down than was believed, by each group of pairs


def follow_corners(first: bytes, second: bytes) -> Tracks | None:
    """One pair's tracks, or None if too few corners move."""
    try:
        height_px, width_px = jpeg.size_px(first)
        scale = min(MAX_WIDTH_PX / width_px, 1.0)
        size_px = (max(round(scale * height_px), 1), round(scale * width_px))
        old, new = (
            cv2.cvtColor(jpeg.decode(each, size_px), cv2.COLOR_RGB2GRAY) for each in (first, second)
        )
    except jpeg.BrokenImage:
        return None
    start = cv2.goodFeaturesToTrack(old, 2 * CORNERS, 0.005, size_px[1] / 30)
    if start is None:
        return None
    end, found, _ = cv2.calcOpticalFlowPyrLK(old, new, start, start.copy(), winSize=(11, 11))
    back, _, _ = cv2.calcOpticalFlowPyrLK(new, old, end, end.copy(), winSize=(11, 11))
    start, end, back = start[:, 0], end[:, 0], back[:, 0]
    kept = (found[:, 0] == 1) & (np.hypot(*(back - start).T) < ROUND_TRIP_PX)
    kept = np.flatnonzero(kept & (np.hypot(*(end - start).T) > STILL_PX))[:CORNERS]
    if len(kept) < MIN_CORNERS:
        return None
    points = np.full((2, 1, CORNERS, 2), np.nan)
    points[:, 0, : len(kept)] = (2 * np.array([start[kept], end[kept]]) + 1) / size_px[::-1] - 1
    return Tracks(points[0], points[1], size_px[1])


def fit_motion(
    tracks: Tracks, camera: Camera, distances_m: np.ndarray, groups: list[np.ndarray]
) -> Motion:
    """`camera` may have a pitch for each pair, and `distances_m` need only be rough."""

    def costs(errors_rad: np.ndarray) -> np.ndarray:
        return np.array([_fit(tracks, camera, distances_m, each)[1] for each in errors_rad])

    reach_rad = min(np.arctan(camera.tan_half_height), MAX_PITCH_ERROR_RAD)
    coarse_rad, step_rad = np.linspace(-reach_rad, reach_rad, COARSE_STEPS, retstep=True)
    best_rad = coarse_rad[costs(coarse_rad).sum(axis=1).argmin()]
    fine_rad = best_rad + np.linspace(-step_rad, step_rad, FINE_STEPS)
    by_pair = costs(fine_rad)
    errors_rad = np.array([lowest(fine_rad, by_pair[:, group].sum(axis=1)) for group in groups])
    return Motion(_fit(tracks, camera, distances_m, float(np.median(errors_rad)))[0], errors_rad)


def lowest(places: np.ndarray, values: np.ndarray) -> float:
    """Where a parabola through the lowest of evenly spaced values and its neighbours is lowest."""
    at = int(values.argmin())
    if not 0 < at < len(values) - 1:
        return float(places[at])
    left, middle, right = values[at - 1 : at + 2]
    shift = (left - right) / max(2 * (left - 2 * middle + right), 1e-30)
    return float(places[at] + shift * (places[1] - places[0]))


def _fit(
    tracks: Tracks, camera: Camera, distances_m: np.ndarray, pitch_error_rad: float
) -> tuple[np.ndarray, np.ndarray]:
    """Each pair's turn and misfit, by Gauss-Newton steps on its roll, pitch and turn."""
    valid = np.isfinite(tracks.before[..., 0])
    before, after = (_rays(each, camera, pitch_error_rad) for each in tracks[:2])
    bearings_rad = np.arctan2(before[1], before[0]) - np.arctan2(after[1], after[0])
    angles_rad = np.zeros((3, len(valid), 1))
    angles_rad[2, :, 0] = np.nanmedian(np.where(valid, bearings_rad, np.nan), axis=1)
    # A camera ahead of the rear axle swings sideways as the car turns.
    swing = (camera.forward_m / distances_m + 0.5)[:, None]
    rad_per_px = 2 * camera.tan_half_width / tracks.width_px
    prior = np.diag([SHAKE_RAD**-2, SHAKE_RAD**-2, 1.0])
    for noise_px in NOISE_PX:
        roll, pitch, turn = angles_rad
        x, y = (
            after[0] * np.cos(turn) - after[1] * np.sin(turn),
            after[0] * np.sin(turn) + after[1] * np.cos(turn),
        )
        turned = np.array(
            [x + pitch * after[2], y - roll * after[2], after[2] + roll * y - pitch * x]
        )
        path = np.array([np.ones_like(turn), swing * turn, np.zeros_like(turn)])
        normal = np.cross(path, before, axis=0)
        length = np.linalg.norm(normal, axis=0) + rad_per_px
        misses = (normal * turned).sum(axis=0) / length
        slopes = np.cross(turned, normal, axis=0)
        slopes[2] += swing * (before[2] * turned[0] - before[0] * turned[2])
        slopes = (slopes / length).transpose(1, 0, 2)
        squares = (misses / (noise_px * rad_per_px)) ** 2
        weighted = slopes * (valid / (1 + squares) / (noise_px * rad_per_px) ** 2)[:, None]
        so_far = angles_rad.transpose(1, 0, 2)
        gradient = weighted @ misses[..., None] + prior @ so_far
        steps = np.linalg.solve(weighted @ slopes.swapaxes(1, 2) + prior, gradient)
        angles_rad = (so_far - steps).transpose(1, 0, 2)
    shake = ((angles_rad[:2, :, 0] / SHAKE_RAD) ** 2).sum(axis=0)
    return angles_rad[2, :, 0], (valid * np.log1p(squares)).sum(axis=1) + shake


def _rays(points: np.ndarray, camera: Camera, pitch_error_rad: float) -> np.ndarray:
    """(3, pairs, CORNERS): unit directions in the car's frame."""
    pitched = camera._replace(pitch_down_rad=camera.pitch_down_rad + pitch_error_rad)
    homogeneous = np.dstack([np.nan_to_num(points), np.ones(points.shape[:2])])
    rays = np.linalg.inv(projection(pitched)) @ homogeneous.swapaxes(1, 2)
    return (rays / np.linalg.norm(rays, axis=1, keepdims=True)).transpose(1, 0, 2)

"""What a failing camera delivers. Each fault takes RGB as floats, and a severity from 0 to 1."""

import math
from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np

from iliar.camera import warp
from iliar.camera.rig import Camera

SENSOR_NOISE = 4.0  # grey levels


class Failing(NamedTuple):
    """One camera's fault at one instant."""

    camera: Camera
    severity: float
    angle_rad: float  # for those that move the camera
    lasting: np.random.Generator  # draws the same at every instant
    passing: np.random.Generator


def _fade(rgb: np.ndarray, into: np.ndarray | float, share: np.ndarray | float) -> np.ndarray:
    return rgb + share * (into - rgb)


def _smooth_field(rgb: np.ndarray, cells: int, rng: np.random.Generator) -> np.ndarray:
    """(height, width, 1), from about 0 to 1."""
    coarse = rng.random((cells, cells), np.float32)
    return cv2.resize(coarse, rgb.shape[1::-1], interpolation=cv2.INTER_CUBIC)[..., None]


def _plain(level: float) -> Callable[[np.ndarray, Failing], np.ndarray]:
    def fault(rgb: np.ndarray, at: Failing) -> np.ndarray:
        return _fade(rgb, level + at.passing.normal(0, SENSOR_NOISE, rgb.shape), at.severity)

    return fault


def _covered(rgb: np.ndarray, at: Failing) -> np.ndarray:
    shade = at.lasting.uniform(10, 90, 3) * (0.6 + 0.4 * _smooth_field(rgb, 2, at.lasting))
    return _fade(rgb, shade + at.passing.normal(0, SENSOR_NOISE, rgb.shape), at.severity)


def _half_covered(rgb: np.ndarray, at: Failing) -> np.ndarray:
    rows, columns = np.meshgrid(
        *(np.linspace(-1, 1, size) for size in rgb.shape[:2]), indexing="ij"
    )
    side_rad = at.lasting.integers(4) * math.pi / 2
    across = columns * math.cos(side_rad) + rows * math.sin(side_rad)
    cover = np.clip(10 * (across - 1 + at.severity), 0, 1)[..., None]
    return _fade(rgb, _covered(rgb, at._replace(severity=1.0)), cover)


def _mud(rgb: np.ndarray, at: Failing) -> np.ndarray:
    brown = np.array([95, 70, 40]) * (0.4 + _smooth_field(rgb, 9, at.lasting))
    thickness = 1.5 * at.severity - 0.2 - _smooth_field(rgb, 6, at.lasting)
    return _fade(rgb, brown, np.clip(6 * thickness, 0, 1))


def _glare(rgb: np.ndarray, at: Failing) -> np.ndarray:
    veil = at.severity * (0.7 + _smooth_field(rgb, 3, at.lasting))
    return _fade(rgb, np.array([255, 250, 225]) + 30 * (veil - 1), np.clip(1.2 * veil, 0, 1))


def _static(rgb: np.ndarray, at: Failing) -> np.ndarray:
    return _fade(rgb, at.passing.uniform(0, 255, rgb.shape), at.severity)


def _defocus(rgb: np.ndarray, at: Failing) -> np.ndarray:
    sigma_px = at.severity * rgb.shape[1] * at.lasting.uniform(0.015, 0.06)
    return cv2.GaussianBlur(rgb, (0, 0), max(sigma_px, 0.01))


def _stripes(rgb: np.ndarray, at: Failing) -> np.ndarray:
    bands = at.passing.uniform(0, 255, (at.lasting.integers(4, 40), 1, 3))
    return _fade(
        rgb, cv2.resize(bands, rgb.shape[1::-1], None, 0, 0, cv2.INTER_NEAREST), at.severity
    )


def _scrambled(rgb: np.ndarray, at: Failing) -> np.ndarray:
    """Blocks in the wrong places, as from a broken video link."""
    size_px, mixed = max(rgb.shape[1] // 16, 1), rgb.copy()
    corners = np.argwhere(np.ones((len(rgb) // size_px, rgb.shape[1] // size_px))) * size_px
    moved = at.passing.permutation(corners)[: round(at.severity * len(corners))]
    for (top, left), (from_top, from_left) in zip(moved, np.roll(moved, 1, axis=0), strict=True):
        block = rgb[from_top : from_top + size_px, from_left : from_left + size_px]
        mixed[top : top + size_px, left : left + size_px] = block
    return mixed


def _fallen(rgb: np.ndarray, at: Failing) -> np.ndarray:
    """It has swung down to see only the ground, or up to see only the sky."""
    strip_px = len(rgb) // 4
    strip = rgb[:strip_px] if at.lasting.random() < 0.5 else rgb[-strip_px:]
    return _fade(rgb, cv2.resize(strip, rgb.shape[1::-1]), at.severity)


def _rolled(rgb: np.ndarray, at: Failing) -> np.ndarray:
    return seen_by(rgb, at.camera, at.camera._replace(roll_rad=at.severity * at.angle_rad))


def seen_by(rgb: np.ndarray, camera: Camera, other: Camera) -> np.ndarray:
    seen = np.empty_like(rgb)
    warp.warp_pictures(
        rgb[None], warp.between(*(warp.stacked([c]) for c in (camera, other))), seen[None]
    )
    return seen


FAULTS: dict[str, Callable[[np.ndarray, Failing], np.ndarray]] = {
    "black": _plain(6.0),
    "white": _plain(250.0),
    "covered": _covered,
    "half_covered": _half_covered,
    "mud": _mud,
    "glare": _glare,
    "static": _static,
    "defocus": _defocus,
    "stripes": _stripes,
    "scrambled": _scrambled,
    "fallen": _fallen,
    "rolled": _rolled,
}

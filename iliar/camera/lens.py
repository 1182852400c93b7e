"""Turns a calibrated lens's picture into that of the ideal pinhole camera that a rig describes."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from iliar.camera import jpeg
from iliar.camera.rig import Rig
from iliar.errors import UserError

# The numbers of coefficients that ROS's distortion models have.
FISHEYE = "equidistant"
COEFFICIENT_COUNTS = {"plumb_bob": (4, 5), "rational_polynomial": (8, 12, 14), FISHEYE: (4,)}
ASPECT_TOLERANCE = 0.02


class Lens(NamedTuple):
    """A calibration in OpenCV's terms, for pictures of this size."""

    width_px: int
    height_px: int
    focal_x_px: float
    focal_y_px: float
    centre_x_px: float
    centre_y_px: float
    model: str = "plumb_bob"
    coefficients: tuple[float, ...] = ()


class Undistorter:
    """For pictures of `size_px` (height, width), which may be scaled from the calibrated size.

    `coverage` is the share of the rig's view that the lens sees. The rest repeats the edge.
    """

    def __init__(self, lens: Lens, size_px: tuple[int, int], rig: Rig) -> None:
        _check(lens, size_px)
        # Remapping samples single points, so a much finer picture is averaged down first.
        scale = min(size_px[1] / lens.width_px, 1.5 * rig.focal_px / lens.focal_x_px)
        self._size_px = max(round(scale * lens.height_px), 1), max(round(scale * lens.width_px), 1)
        scales = np.divide(self._size_px[::-1], (lens.width_px, lens.height_px))
        # OpenCV counts from the middle of the first pixel.
        centre_px = scales * (np.array([lens.centre_x_px, lens.centre_y_px]) + 0.5) - 0.5
        real = _camera_matrix(*scales * (lens.focal_x_px, lens.focal_y_px), *centre_px)
        ideal = _camera_matrix(
            rig.focal_px, rig.focal_px, (rig.width_px - 1) / 2, (rig.height_px - 1) / 2
        )
        make_maps = (cv2.fisheye if lens.model == FISHEYE else cv2).initUndistortRectifyMap
        coefficients = np.array(lens.coefficients if any(lens.coefficients) else [0.0] * 4)
        self._maps = make_maps(
            real, coefficients, np.eye(3), ideal, (rig.width_px, rig.height_px), cv2.CV_32FC1
        )
        x_px, y_px = self._maps
        height_px, width_px = self._size_px
        seen = (x_px > -1) & (x_px < width_px) & (y_px > -1) & (y_px < height_px)
        self.coverage = float(seen.mean())

    def __call__(self, rgb: np.ndarray) -> np.ndarray:
        small = jpeg.resize(rgb, self._size_px)
        x_px, y_px = self._maps
        return cv2.remap(small, x_px, y_px, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def _camera_matrix(focal_x: float, focal_y: float, centre_x: float, centre_y: float) -> np.ndarray:
    return np.array([[focal_x, 0, centre_x], [0, focal_y, centre_y], [0, 0, 1]])


def _check(lens: Lens, size_px: tuple[int, int]) -> None:
    if not (all(map(math.isfinite, (*lens[:6], *lens.coefficients))) and min(lens[:4]) > 0):
        raise UserError("its size or focal length is not a positive number; calibrate it again.")
    counts = COEFFICIENT_COUNTS.get(lens.model, ())
    if any(lens.coefficients) and len(lens.coefficients) not in counts:
        raise UserError(
            f"its distortion model is '{lens.model}' with {len(lens.coefficients)} coefficients; "
            f"calibrate it as one of {', '.join(COEFFICIENT_COUNTS)}."
        )
    aspects = size_px[1] / size_px[0], lens.width_px / lens.height_px
    if not math.isclose(*aspects, rel_tol=ASPECT_TOLERANCE):
        raise UserError(
            f"it is calibrated for {lens.width_px}x{lens.height_px}, but the pictures are "
            f"{size_px[1]}x{size_px[0]}; calibrate it in the mode in which it runs."
        )

"""A picture as another camera would have taken it, from a nearby pose or another mount.

Below the horizon everything is taken to lie on flat ground, and above it to be far away, so each
half of a picture moves by one homography. Positions in a picture run from −1 to 1 between its
edges, rightwards and downwards, whatever its size.
"""

from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import ArrayLike

from iliar.camera.rig import Camera

# From the car's axes (forward, left, up) to a picture's (right, down, forward).
TO_PICTURE_AXES = np.array([[0.0, -1, 0], [0, 0, -1], [1, 0, 0]])


class Window(NamedTuple):
    """A part of a picture."""

    left: float
    right: float
    top: float
    bottom: float

    def to_whole(self) -> np.ndarray:
        """From positions within it to positions in the whole picture."""
        left, right, top, bottom = self
        return (
            np.array([[right - left, 0, right + left], [0, bottom - top, bottom + top], [0, 0, 2]])
            / 2
        )


class Warp(NamedTuple):
    """For any number of pictures, where each position in the new one lies in the old one."""

    sky: np.ndarray  # (..., 3, 3)
    ground: np.ndarray
    horizon: np.ndarray  # (...,): where, down the middle of the new picture, the ground begins

    def cropped(self, old: Window, new: Window) -> "Warp":
        """Between these parts of the two pictures."""
        into_old, out_of_new = np.linalg.inv(old.to_whole()), new.to_whole()
        horizon = (self.horizon - out_of_new[1, 2]) / out_of_new[1, 1]
        return Warp(into_old @ self.sky @ out_of_new, into_old @ self.ground @ out_of_new, horizon)


def between(old: Camera, new: Camera) -> Warp:
    """The cameras' numbers may be arrays, for many pictures at once."""
    into_old, into_new = projection(old), projection(new)
    rays = np.linalg.inv(into_new)
    sky = into_old @ rays
    # A ray that falls by d meets the ground after height / d, from which the old camera sees it.
    shift = (_position_m(new) - _position_m(old)) / np.asarray(new.height_m)[..., None]
    ground = sky - (into_old @ shift[..., None]) * rays[..., 2:, :]
    horizon = np.broadcast_to(-rays[..., 2, 2] / rays[..., 2, 1], ground.shape[:-2])
    return Warp(np.broadcast_to(sky, ground.shape), ground, horizon)


def stacked(cameras: list[Camera]) -> Camera:
    """Many cameras as one, whose numbers are arrays."""
    return Camera._make(map(np.array, zip(*cameras, strict=True)))


def moved(camera: Camera, left_m: Any, turn_rad: Any) -> Camera:
    """The camera of a car that stands further left, and is turned left about its rear axle."""
    place_m = (camera.forward_m + 1j * camera.left_m) * np.exp(1j * turn_rad)
    return camera._replace(
        forward_m=place_m.real, left_m=place_m.imag + left_m, yaw_rad=camera.yaw_rad + turn_rad
    )


def projection(camera: Camera) -> np.ndarray:
    """(..., 3, 3), from a direction in the car's frame to a homogeneous position in the picture."""
    turned = _rotation(camera.yaw_rad, 2) @ _rotation(camera.pitch_down_rad, 1)
    turned = turned @ _rotation(camera.roll_rad, 0)
    scales = _stacked(1 / camera.tan_half_width, 1 / camera.tan_half_height, 1.0)
    return scales[..., None] * (TO_PICTURE_AXES @ turned.swapaxes(-1, -2))


def ground_to_pixels(camera: Camera, xy_m: np.ndarray, size_px: tuple[int, int]) -> np.ndarray:
    """The (N, 2) columns and rows of points on the ground; NaN for those behind the camera."""
    rays_m = np.c_[xy_m, np.zeros(len(xy_m))] - _position_m(camera)
    seen = rays_m @ (_to_pixels(size_px) @ projection(camera)).T
    return seen[:, :2] / np.where(seen[:, 2:] > 1e-6, seen[:, 2:], np.nan)


def warp_pictures(pictures: np.ndarray, warp: Warp, out: np.ndarray) -> None:
    """From (N, height, width, 3) into `out`, of any size. Unseen parts repeat the nearest edge."""
    height_px, width_px = out.shape[1:3]
    old_pixels, new_pixels = _to_pixels(pictures.shape[1:3]), _to_pixels((height_px, width_px))
    sky, ground = old_pixels @ np.reshape(warp[:2], (2, -1, 3, 3)) @ np.linalg.inv(new_pixels)
    first_rows = np.ceil((np.ravel(warp.horizon) + 1) * height_px / 2 - 0.5)
    first_rows = first_rows.clip(0, height_px).astype(int)
    ground[:, :, 2] += ground[:, :, 1] * first_rows[:, None]
    flags, border = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, cv2.BORDER_REPLICATE
    for old, new, above, below, row in zip(pictures, out, sky, ground, first_rows, strict=True):
        for part, matrix in ((new[:row], above), (new[row:], below)):
            if len(part):
                cv2.warpPerspective(old, matrix, (width_px, len(part)), part, flags, border)


def _to_pixels(size_px: tuple[int, ...]) -> np.ndarray:
    height_px, width_px = size_px
    return np.array([[width_px, 0, width_px - 1], [0, height_px, height_px - 1], [0, 0, 2]]) / 2


def _position_m(camera: Camera) -> np.ndarray:
    return _stacked(camera.forward_m, camera.left_m, camera.height_m)


def _stacked(*values: ArrayLike) -> np.ndarray:
    stack = np.empty((*np.broadcast(*values).shape, len(values)))
    for index, value in enumerate(values):
        stack[..., index] = value
    return stack


def _rotation(angle_rad: ArrayLike, axis: int) -> np.ndarray:
    first, second = (axis + 1) % 3, (axis + 2) % 3
    matrix = np.zeros((*np.shape(angle_rad), 3, 3))
    matrix[..., axis, axis] = 1
    matrix[..., first, first] = matrix[..., second, second] = np.cos(angle_rad)
    matrix[..., second, first] = np.sin(angle_rad)
    matrix[..., first, second] = -np.sin(angle_rad)
    return matrix

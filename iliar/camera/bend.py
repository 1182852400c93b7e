"""A picture of the same ground with a bend put into it, for a camera that looks straight ahead.

Each row shows ground at one distance, so moving the ground sideways only slides the rows.
"""

from typing import Any, NamedTuple

import numpy as np

from iliar.camera import warp
from iliar.camera.rig import Camera


class Bend(NamedTuple):
    """An arc to the left, from `start_m` ahead of the rear axle. Arrays or tensors, as columns."""

    curvature_per_m: Any
    start_m: Any
    length_m: Any

    def left_m(self, ahead_m: Any) -> Any:
        """How far it moves the ground at these distances. It runs on straight after the arc."""
        past_m = (ahead_m - self.start_m).clip(min=0)
        on_arc_m = past_m.clip(max=self.length_m)
        return self.curvature_per_m * on_arc_m * (past_m - on_arc_m / 2)

    def row_slides(self, camera: Camera, down: np.ndarray) -> np.ndarray:
        """For rows at these positions, how far to the right their content comes from."""
        rays = np.linalg.inv(warp.projection(camera))
        forward, up = (rays[..., axis, 1] * down + rays[..., axis, 2] for axis in (0, 2))
        depth_m = camera.height_m / np.maximum(-up, 1e-6)
        left_m = self.left_m(camera.forward_m + depth_m * forward)
        return np.where(up < 0, left_m / depth_m / camera.tan_half_width, 0.0)

"""Shows a network its cameras' pictures as the rig that it was trained on would have taken them."""

import numpy as np

from iliar.camera import warp
from iliar.camera.rig import Rig


class Remount:
    def __init__(self, mounted: Rig, trained: Rig, left_m: float = 0.0) -> None:
        """With `left_m`, that rig is on a car that stands so much further left."""
        wanted = {camera.name: warp.moved(camera, left_m, 0.0) for camera in trained.cameras}
        self._warps = {
            camera.name: warp.between(camera, wanted[camera.name])
            for camera in mounted.cameras
            if camera.name in wanted and not np.allclose(camera[1:], wanted[camera.name][1:])
        }

    def apply(self, views: list[np.ndarray]) -> list[np.ndarray]:
        """Left, centre and right. Those that are mounted as they were stay as they are."""
        adapted = list(views)
        for index, name in enumerate(("left", "centre", "right")):
            if name in self._warps:
                adapted[index] = np.empty_like(views[index])
                warp.warp_pictures(views[index][None], self._warps[name], adapted[index][None])
        return adapted

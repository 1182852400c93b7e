"""Each pixel against its surroundings, so that an edge looks the same in shadow, sun and fog."""

import numpy as np
import torch
from scipy.ndimage import gaussian_filter1d
from torch import nn

SURROUND_PX = 2.0  # a standard deviation
# Of a view's variance. Fainter detail than this stays faint, or noise would look like edges.
VARIANCE_FLOOR = 0.01


class LocalContrast(nn.Module):
    def __init__(self, height_px: int, width_px: int) -> None:
        super().__init__()
        # At these sizes a blur is much quicker as two matrix products than as a convolution.
        down, across = (
            torch.from_numpy(gaussian_filter1d(np.eye(size, dtype=np.float32), SURROUND_PX, axis))
            for axis, size in enumerate((height_px, width_px))
        )
        self.down = nn.Buffer(down, persistent=False)
        self.across = nn.Buffer(across, persistent=False)

    def forward(self, views: torch.Tensor) -> torch.Tensor:
        """For (batch, 3 × views, height, width), in which each view has a variance of one."""
        colours = views.unflatten(1, (-1, 3))
        detail = colours - self._blurred(colours)
        variance = self._blurred((detail * detail).mean(dim=2, keepdim=True))
        return (detail * torch.rsqrt(variance + VARIANCE_FLOOR)).flatten(1, 2)

    def _blurred(self, planes: torch.Tensor) -> torch.Tensor:
        return self.down @ (planes @ self.across)

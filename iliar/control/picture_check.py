"""Rules that tell a plainly blind camera, whatever network reads it."""

import math

import cv2
import numpy as np

BLANK, FROZEN = "the centre picture is blank", "the centre picture is frozen"
CELLS = 16
# In grey levels out of 255. A road with no lines at dusk has twice this content.
MIN_CONTENT = 1.5
MIN_CHANGE = 0.3
MAX_CELL_NOISE = 3.0  # what is left of a poor sensor's noise in the mean of a cell
MEDIAN_PER_DEVIATION = 0.6745  # of the size of normally distributed noise
FROZEN_S = 0.22  # longer than a few dropped frames
FROZEN_WHEELBASES = 0.25

# A covered lens still shades smoothly towards its corners, so that much is not content.
_X, _Y = (axis.ravel() for axis in np.meshgrid(*[np.linspace(-1, 1, CELLS)] * 2))
_SHADING = np.linalg.qr(np.polynomial.polynomial.polyvander2d(_X, _Y, (4, 4)))[0]


class PictureCheck:
    def __init__(self, wheelbase_m: float) -> None:
        self._frozen_m = FROZEN_WHEELBASES * wheelbase_m
        self._reference: np.ndarray | None = None
        self._changed_s = self._changed_m = 0.0
        self.changed = True  # whether the last picture showed anything new

    def fault(self, rgb: np.ndarray, time_s: float, odometer_m: float) -> str:
        """Why this picture cannot be driven on, or an empty string."""
        grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY).astype(np.float32)
        small = cv2.resize(grey, (2 * CELLS, 2 * CELLS), interpolation=cv2.INTER_AREA)
        self.changed = self._reference is None or _has_moved(small - self._reference)
        if self.changed:
            self._reference, self._changed_s, self._changed_m = small, time_s, odometer_m
        frozen = (
            time_s - self._changed_s >= FROZEN_S and odometer_m - self._changed_m > self._frozen_m
        )
        if _content(small) < MIN_CONTENT:
            return BLANK
        return FROZEN if frozen else ""


def _content(small: np.ndarray) -> float:
    """The RMS of the coarse structure that neither smooth shading nor noise explains."""
    cells, noise = _cells_and_noise(small)
    structure = cells - _SHADING @ (cells @ _SHADING)
    return math.sqrt(max(float(structure @ structure) / CELLS**2 - 2.5 * noise**2, 0.0))


def _has_moved(difference: np.ndarray) -> bool:
    cells, noise = _cells_and_noise(difference)
    return bool(np.abs(cells).max() > MIN_CHANGE + 6 * noise)


def _cells_and_noise(small: np.ndarray) -> tuple[np.ndarray, float]:
    """The mean of each two by two cell, and the standard deviation that noise gives such a mean."""
    a, b, c, d = small[::2, ::2], small[::2, 1::2], small[1::2, ::2], small[1::2, 1::2]
    # In noise, a cell's chequer pattern is as strong as its mean; in most of a scene it is weak.
    chequer = np.sort(np.abs(a - b - c + d), axis=None)
    noise = float(chequer[len(chequer) // 2]) / 4 / MEDIAN_PER_DEVIATION
    return (a + b + c + d).ravel() / 4, min(noise, MAX_CELL_NOISE)

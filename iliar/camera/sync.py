"""Matches the three cameras' images by their stamps."""

import math
from collections import deque

from iliar.camera.rig import Frames

HISTORY = 8
# A window as long as the time between images could pair an image with its neighbour's next.
SHARE_OF_INTERVAL = 0.7


class Synchroniser:
    def __init__(self, slop_s: float) -> None:
        self._slop_s = slop_s
        self._waiting: list[deque[tuple[float, bytes]]] = [deque(maxlen=HISTORY) for _ in range(3)]
        self._intervals_s: deque[float] = deque(maxlen=3 * HISTORY)
        self.latest_s = [-math.inf] * 3

    @property
    def window_s(self) -> float:
        return min(self._slop_s, SHARE_OF_INTERVAL * min(self._intervals_s, default=math.inf))

    def add(self, camera: int, stamp_s: float, image: bytes) -> tuple[float, Frames] | None:
        """The frame that this image completes, with its oldest stamp. No image is used twice."""
        interval_s = stamp_s - self.latest_s[camera]
        if interval_s == 0:
            return None
        if interval_s < 0:
            self._waiting[camera].clear()
        else:
            self._intervals_s.append(interval_s)
        self.latest_s[camera] = stamp_s
        self._waiting[camera].append((stamp_s, image))
        if not all(self._waiting):
            return None

        nearest = [min(each, key=lambda item: abs(item[0] - stamp_s)) for each in self._waiting]
        stamps_s = [item[0] for item in nearest]
        if max(stamps_s) - min(stamps_s) > self.window_s:
            return None
        for waiting, used in zip(self._waiting, nearest, strict=True):
            while waiting.popleft() is not used:
                pass
        return min(stamps_s), Frames(*(item[1] for item in nearest))

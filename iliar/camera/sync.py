"""Matches the images of several cameras by their stamps."""

import math
from collections import deque
from typing import Generic, TypeVar

HISTORY = 8
# A window as long as the time between images could pair an image with its neighbour's next.
SHARE_OF_INTERVAL = 0.7

Image = TypeVar("Image")


class Synchroniser(Generic[Image]):
    def __init__(self, slop_s: float, cameras: int = 3) -> None:
        self._slop_s = slop_s
        self._waiting = [deque[tuple[float, Image]](maxlen=HISTORY) for _ in range(cameras)]
        self._intervals_s: deque[float] = deque(maxlen=cameras * HISTORY)
        self.latest_s = [-math.inf] * cameras

    @property
    def window_s(self) -> float:
        return min(self._slop_s, SHARE_OF_INTERVAL * min(self._intervals_s, default=math.inf))

    def add(
        self, camera: int, stamp_s: float, image: Image
    ) -> tuple[float, tuple[Image, ...]] | None:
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
        return min(stamps_s), tuple(item[1] for item in nearest)

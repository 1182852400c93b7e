"""Gives each frame the telemetry that arrived nearest to it in time, or none if that is stale."""

import math
from collections import deque
from collections.abc import Iterator
from typing import Generic, TypeVar

from iliar.vehicle.messages import Measurements

Frame = TypeVar("Frame")
HISTORY = 1000


class Pairing(Generic[Frame]):
    """A frame waits for the next telemetry, which is often the controller's answer to it."""

    def __init__(self, max_age_s: float) -> None:
        self._max_age_s = max_age_s
        self._frames: deque[tuple[float, Frame]] = deque()
        self._telemetry: deque[tuple[float, Measurements]] = deque(maxlen=HISTORY)

    def add_frame(self, arrived_s: float, frame: Frame) -> None:
        self._frames.append((arrived_s, frame))

    def add_telemetry(self, arrived_s: float, measurements: Measurements) -> None:
        self._telemetry.append((arrived_s, measurements))

    def take(self, heard_until_s: float) -> Iterator[tuple[Frame, Measurements | None]]:
        """The settled frames, given that all telemetry up to `heard_until_s` has been added."""
        while self._frames:
            frame_s, frame = self._frames[0]
            answered = bool(self._telemetry) and self._telemetry[-1][0] >= frame_s
            if not answered and heard_until_s < frame_s + self._max_age_s:
                return
            self._frames.popleft()
            yield frame, self._nearest(frame_s)

    def _nearest(self, frame_s: float) -> Measurements | None:
        best_s, best = math.inf, None
        for arrived_s, measurements in reversed(self._telemetry):
            if arrived_s < frame_s - self._max_age_s:
                break
            if abs(arrived_s - frame_s) <= min(best_s, self._max_age_s):
                best_s, best = abs(arrived_s - frame_s), measurements
        return best

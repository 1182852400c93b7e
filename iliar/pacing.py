"""Holds a simulation back to the clock on the wall."""

import math
import time

# Later than this, it gives up on catching up: a burst of steps cannot be driven by hand.
MAX_LATE_S = 0.1


class Pacer:
    def __init__(self, pace: float = 1.0) -> None:
        """`pace` is simulated seconds for each real one."""
        self._pace = pace
        self._origin_s = -math.inf

    def wait_until(self, time_s: float) -> None:
        early_s = self._origin_s + time_s / self._pace - time.monotonic()
        if early_s < -MAX_LATE_S:
            self._origin_s = time.monotonic() - time_s / self._pace
        time.sleep(max(early_s, 0.0))

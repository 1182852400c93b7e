"""A position fix as real ones are: seldom, noisy and late."""

import math
from collections import deque
from typing import Annotated

import numpy as np
from pydantic import Field

from iliar.settings import NonNegative, Positive, Settings
from iliar.vehicle.actuators import TIME_TOLERANCE_S
from iliar.vehicle.messages import State


class Sensors(Settings):
    position_rate_hz: Positive | None
    position_noise_m: NonNegative
    heading_noise_rad: NonNegative
    position_delay_s: Annotated[float, Field(ge=0, le=5)]


class PoseSensor:
    """Holds each fix of position and heading until the next arrives. Speeds stay fresh."""

    def __init__(self, settings: Sensors, seed: int) -> None:
        self._period_s = 1 / (settings.position_rate_hz or math.inf)
        self._delay_s = settings.position_delay_s
        self._noise = np.array([settings.position_noise_m] * 2 + [settings.heading_noise_rad])
        self._rng = np.random.default_rng(seed)
        self.reset()

    def reset(self) -> None:
        """The first fix after this is there at once."""
        self._fixes: deque[tuple[float, list[float]]] = deque()
        self._due_s = -math.inf

    def read(self, time_s: float, truth: State) -> State:
        fixes, now_s = self._fixes, time_s + TIME_TOLERANCE_S
        if now_s >= self._due_s:
            pose = truth[:3] + self._noise * self._rng.standard_normal(3)
            fixes.append((time_s + self._delay_s, pose.tolist()))
            on_time = time_s - self._due_s < self._period_s
            self._due_s = (self._due_s if on_time else time_s) + self._period_s
        while len(fixes) > 1 and fixes[1][0] <= now_s:
            fixes.popleft()
        return State._make((*fixes[0][1], *truth[3:]))

"""Finds a camera that was knocked sideways, which in one picture looks just like a turned car.

Over time it does not: each path that it sees disagrees with where the last one said the road was.
"""

import math

from iliar.control.turning import STANDSTILL_MPS
from iliar.vehicle.messages import State

KNOCKED = "the road is not where the car's own motion puts it, as if a camera had been turned"
DRIFT_WHEELBASES, DRIFT_S = 5.0, 1.3  # a steady disagreement is added up over the longer of these
SLOW_RAD, STOP_RAD = 0.085, 0.125
TIGHT_CORNER_RAD = 0.2  # at the road wheels
MIN_JUMP_RAD = 0.13
JUMP_FACTOR = 8.0  # times the usual jump between frames, which is larger for a poor network
JUMP_MEMORY = 0.98
TIMING_ERROR_S = 0.07  # of pictures and commands, which shows as a jump while the car turns
FRESH_S = 0.25
RETRY_AFTER_S = 4.0
RETRY_SHARE = 0.8  # of STOP_RAD, so that a camera that is really turned stops the car again at once


class KnockCheck:
    """A stopped car learns nothing more, so it tries once to drive on, and then needs a person."""

    def __init__(self, wheelbase_m: float) -> None:
        self._wheelbase_m = wheelbase_m
        self._usual_jump_rad = MIN_JUMP_RAD / JUMP_FACTOR
        self.reset()

    def reset(self) -> None:
        self.turn_rad = 0.0  # by which the seen road seems turned to the left
        self._jumped = self._retried = False

    @property
    def is_turned(self) -> bool:
        return abs(self.turn_rad) > STOP_RAD

    @property
    def confidence(self) -> float:
        """A half where the car must stop."""
        if self._jumped:
            return 0.0
        return max(1 - max(abs(self.turn_rad) - SLOW_RAD, 0) / (STOP_RAD - SLOW_RAD) / 2, 0)

    def accepts(self, jump_rad: float, age_s: float, pose: State) -> bool:
        """For a path that points `jump_rad` to the left of the one from `age_s` ago."""
        at_rest = abs(pose.speed_mps) < STANDSTILL_MPS
        doubted = self._jumped or self.is_turned
        if doubted and at_rest and age_s > RETRY_AFTER_S and not self._retried:
            self.turn_rad = math.copysign(RETRY_SHARE * STOP_RAD, self.turn_rad + jump_rad)
            self._jumped, self._retried = False, True
            return True
        if self.is_turned:
            return False
        limit_rad = max(MIN_JUMP_RAD, JUMP_FACTOR * self._usual_jump_rad)
        is_jump = abs(jump_rad) > limit_rad + TIMING_ERROR_S * abs(pose.yaw_rate_radps)
        self._jumped = is_jump and (self._jumped or age_s < FRESH_S)
        if age_s < FRESH_S:
            change_rad = min(abs(jump_rad), MIN_JUMP_RAD) - self._usual_jump_rad
            self._usual_jump_rad += (1 - JUMP_MEMORY) * change_rad
        return not self._jumped

    def add_drift(self, left_m: float, age_s: float, pose: State) -> None:
        """The path beside the car has moved `left_m` since the last one, from `age_s` ago."""
        speed_mps = abs(pose.speed_mps)
        window_m = max(DRIFT_WHEELBASES * self._wheelbase_m, DRIFT_S * speed_mps)
        # In a tight corner the network's own error looks like drift, so it counts for less there.
        corner_rad = pose.yaw_rate_radps * self._wheelbase_m / max(speed_mps, STANDSTILL_MPS)
        left_m /= 1 + (corner_rad / TIGHT_CORNER_RAD) ** 2
        self.turn_rad = self.turn_rad * math.exp(-speed_mps * age_s / window_m) - left_m / window_m
        self._retried &= abs(self.turn_rad) > SLOW_RAD / 4

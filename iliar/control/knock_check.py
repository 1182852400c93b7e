"""Finds a camera that was knocked sideways, which in one picture looks just like a turned car.

Over time it does not: each path that it sees disagrees with where the last one said the road was.
"""

import math

KNOCKED = "the road is not where the car's own motion puts it, as if a camera had been turned"
DRIFT_WHEELBASES = 5.0  # over which a steady disagreement is added up
SLOW_RAD, STOP_RAD = 0.085, 0.125
MIN_JUMP_RAD = 0.13
JUMP_FACTOR = 8.0  # times the usual jump between frames, which is larger for a poor network
JUMP_MEMORY = 0.98
FRESH_S = 0.25
STANDSTILL_WHEELBASES = 1e-4  # in one step


class KnockCheck:
    def __init__(self, wheelbase_m: float) -> None:
        self._wheelbase_m = wheelbase_m
        self._usual_jump_rad = MIN_JUMP_RAD / JUMP_FACTOR
        self.reset()

    def reset(self) -> None:
        self.turn_rad = 0.0  # by which the seen road seems turned to the left
        self.jumped = False

    @property
    def confidence(self) -> float:
        """A half where the car must stop."""
        if self.jumped:
            return 0.0
        return max(1 - max(abs(self.turn_rad) - SLOW_RAD, 0) / (STOP_RAD - SLOW_RAD) / 2, 0)

    def accepts(self, jump_rad: float, age_s: float, moved_m: float) -> bool:
        """For a path that points `jump_rad` to the left of the one from `age_s` ago."""
        if abs(self.turn_rad) > STOP_RAD:
            return False
        is_jump = abs(jump_rad) > max(MIN_JUMP_RAD, JUMP_FACTOR * self._usual_jump_rad)
        if self.jumped and is_jump and moved_m < STANDSTILL_WHEELBASES * self._wheelbase_m:
            # The old path may have been the wrong one. If so, driving on will show it.
            self.turn_rad, self.jumped = jump_rad / 2, False
            return abs(self.turn_rad) <= STOP_RAD
        self.jumped = is_jump and (self.jumped or age_s < FRESH_S)
        if age_s < FRESH_S:
            self._usual_jump_rad += (1 - JUMP_MEMORY) * (
                min(abs(jump_rad), MIN_JUMP_RAD) - self._usual_jump_rad
            )
        return not self.jumped

    def add_drift(self, left_m: float, moved_m: float) -> None:
        """The path beside the car has moved `left_m` while the car went `moved_m`."""
        window_m = DRIFT_WHEELBASES * self._wheelbase_m
        self.turn_rad = self.turn_rad * math.exp(-moved_m / window_m) - left_m / window_m

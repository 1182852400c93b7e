"""Pure pursuit: drive the arc that meets the path one look-ahead further on."""

import math

import numpy as np

from iliar.control.base import Task
from iliar.control.follower import PathFollower
from iliar.errors import UserError
from iliar.road.path import Projection, Road
from iliar.settings import NonNegative, Positive
from iliar.vehicle.messages import State

MIN_GOAL_DISTANCE_M = 0.3  # at full size
ARC_SHARES = np.linspace(0, 1, 8)


def pursuit_curvature_per_m(ahead_m: float, left_m: float, scale: float = 1.0) -> float:
    """Of the arc that leaves along the car's axis and passes through that point."""
    return 2 * left_m / max(math.hypot(ahead_m, left_m), scale * MIN_GOAL_DISTANCE_M) ** 2


def pursue(path: Road, goal_m: float, state: State, scale: float = 1.0) -> float:
    """The curvature that takes the car to the point at that arc length."""
    goal = path.sample(goal_m)
    local = complex(state.to_car_frame(goal.x_m + 1j * goal.y_m))
    return pursuit_curvature_per_m(local.real, local.imag, scale)


class PurePursuit(PathFollower):
    def __init__(
        self,
        task: Task,
        *,
        lookahead_gain_s: NonNegative,
        min_lookahead_m: Positive,
        max_lookahead_m: Positive,
        latency_s: NonNegative,
        speed_gain_per_s: Positive,
    ) -> None:
        if max_lookahead_m < min_lookahead_m:
            raise UserError(
                f"controller.max_lookahead_m={max_lookahead_m:g} is under "
                f"controller.min_lookahead_m={min_lookahead_m:g}; raise it."
            )
        self._gain_s, self._min_m, self._max_m = lookahead_gain_s, min_lookahead_m, max_lookahead_m
        super().__init__(task, latency_s, speed_gain_per_s)

    def reset(self) -> None:
        super().reset()
        self.progress_m = -math.inf

    def lookahead_m(self, speed_mps: float) -> float:
        return min(self._gain_s * max(speed_mps, 0.0) + self._min_m, self._max_m)

    def road_wheel_rad(self, time_s: float, state: State, here: Projection) -> float:
        # Progress never goes back, unless somebody has taken the car far back.
        if not here.progress_m < self.progress_m < here.progress_m + self._max_m:
            self.progress_m = here.progress_m
        lookahead_m = self.lookahead_m(state.speed_mps)
        goal_m = self.progress_m + lookahead_m
        curvature_per_m = pursue(self.task.road, goal_m, state, self.task.vehicle.scale)
        self._arc = (state, curvature_per_m, lookahead_m)
        return math.atan(self.task.vehicle.wheelbase_m * curvature_per_m)

    def predicted_xy_m(self) -> np.ndarray:
        state, curvature_per_m, length_m = self._arc
        along_m = length_m * ARC_SHARES
        half_turn_rad = curvature_per_m * along_m / 2
        chords = along_m * np.sinc(half_turn_rad / np.pi)
        chords = chords * np.exp(1j * (state.heading_rad + half_turn_rad))
        return (chords + complex(state.x_m, state.y_m)).view(float).reshape(-1, 2)

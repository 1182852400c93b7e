"""Stanley: point the front wheels along the path, and towards it by the front axle's error."""

import math

from iliar.control.base import Task
from iliar.control.follower import PathFollower
from iliar.road.path import Projection, wrap_angle
from iliar.settings import NonNegative, Positive
from iliar.vehicle.messages import State


class Stanley(PathFollower):
    def __init__(
        self,
        task: Task,
        *,
        gain_per_s: Positive,
        softening_mps: Positive,
        response_s: NonNegative,
        latency_s: NonNegative,
        speed_gain_per_s: Positive,
    ) -> None:
        super().__init__(task, latency_s, speed_gain_per_s)
        self._gain_per_s = gain_per_s
        self._softening_mps = softening_mps
        self._response_s = response_s

    def road_wheel_rad(self, time_s: float, state: State, here: Projection) -> float:
        road, wheelbase_m = self.task.road, self.task.vehicle.wheelbase_m
        speed_mps = max(state.speed_mps, 0.0)
        front = road.project(*state.ahead(wheelbase_m), here.progress_m, 2 * wheelbase_m)
        towards_rad = math.atan(self._gain_per_s * front.cte_m / (self._softening_mps + speed_mps))
        stanley_rad = wrap_angle(front.heading_rad - state.heading_rad) - towards_rad

        # The plain law turns the car in wheelbase / speed seconds, which at speed is quicker than
        # any real steering. So only a share of it goes beyond what the corner itself needs.
        share = wheelbase_m / max(wheelbase_m, speed_mps * self._response_s)
        corner_rad = wrap_angle(front.heading_rad - here.heading_rad)
        return corner_rad + share * (stanley_rad - corner_rad)

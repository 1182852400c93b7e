"""The teacher: an MPC whose command depends only on what a camera can see.

Under delay the plain MPC's command also depends on the commands in flight. A network cannot see
those, so it learns the MPC's high gain without the prediction that makes it safe, and weaves. Here
the MPC drives an undisturbed model of the car, and gentle feedback keeps the real one near that.
"""

import bisect
import math
from typing import Annotated, NamedTuple

from pydantic import Field

from iliar.control.base import Controller, Decision, Observation, Task
from iliar.control.mpc import Mpc
from iliar.control.mpc_problem import Weights
from iliar.control.speed import SpeedProfile, hold_speed
from iliar.control.turning import TurnRound
from iliar.road.path import Tracker, wrap_angle
from iliar.settings import NonNegative, Positive
from iliar.vehicle.car import Car
from iliar.vehicle.messages import Command, State

RUN_IN_S = 3.0  # for the model car to settle before it is needed
SPEED_LEAD_S = 1.0
SLOWEST_SHARE = 0.5  # of the planned speed, below which the gains stop growing
MAX_APPROACH_RAD = 0.5
KEPT_POINTS = 2000


class Point(NamedTuple):
    """The model car at one place on the road."""

    progress_m: float
    cte_m: float
    heading_error_rad: float
    speed_mps: float
    steering_rad: float


class TubeMpc(Controller):
    def __init__(
        self,
        task: Task,
        *,
        horizon_steps: Annotated[int, Field(ge=2, le=200)],
        latency_s: NonNegative,
        weights: Weights,
        calm_above_mps: Positive,
        offset_gain: Positive,
        heading_gain: Positive,
    ) -> None:
        super().__init__(task)
        self._mpc = Mpc(
            task,
            horizon_steps=horizon_steps,
            # Its own model has no tyres, and it would ring after every corner.
            latency_s=latency_s
            + task.vehicle.tyre_lag_s(min(task.driving.cruise_mps, calm_above_mps)),
            weights=weights,
            calm_above_mps=calm_above_mps,
        )
        self._model = task.vehicle.model_copy(update={"latency_s": latency_s})
        self._profile = SpeedProfile(task.road, task.driving)
        self._offset_gain, self._heading_gain = offset_gain, heading_gain
        self.reset()

    def reset(self) -> None:
        self._tracker = Tracker(self.task.road)
        self._turn = TurnRound(self.task)
        self._points: list[Point] = []
        self._last = Decision(Command())

    def step(self, observation: Observation) -> Decision:
        state, vehicle = observation.state, self._model
        assert state is not None
        if not all(map(math.isfinite, state)):
            stop = Command(self._last.command.steering_rad, 0.0, vehicle.max_brake_nm)
            return Decision(stop, fallback=True)
        here = self._tracker.update(*state[:3])
        if (turning := self._turn.command(state, here)) is not None:
            return Decision(turning)

        planned = self._planned(here.progress_m)
        speed_mps = max(state.speed_mps, SLOWEST_SHARE * planned.speed_mps, 0.01)
        tyre_lag_s = vehicle.tyre_lag_s(speed_mps)
        lag_s = (
            vehicle.latency_s
            + vehicle.steering_time_constant_s
            + tyre_lag_s
            + self.task.driving.period_s
        )
        # A faster car than planned will be farther on when the command acts.
        acting = self._planned(here.progress_m + (speed_mps - planned.speed_mps) * lag_s)

        # The gains are for errors measured in the distance that the car covers in one lag.
        lag_m = speed_mps * max(lag_s, 0.3)
        offset_rad = self._offset_gain / self._heading_gain * (here.cte_m - planned.cte_m) / lag_m
        offset_rad = min(max(offset_rad, -MAX_APPROACH_RAD), MAX_APPROACH_RAD)
        heading_rad = wrap_angle(state.heading_rad - here.heading_rad - planned.heading_error_rad)
        curvature_per_m = vehicle.curvature_per_m(acting.steering_rad)
        curvature_per_m -= self._heading_gain * (heading_rad + offset_rad) / lag_m
        steering_rad = vehicle.to_steering_rad(math.atan(vehicle.wheelbase_m * curvature_per_m))

        target_mps = self._planned(here.progress_m + planned.speed_mps * SPEED_LEAD_S).speed_mps
        if not self.task.road.closed and here.progress_m > self.task.road.length_m:
            target_mps = 0.0
        command = hold_speed(self.task, steering_rad, state.speed_mps, target_mps, 1 / SPEED_LEAD_S)
        return Decision(command, self._last.predicted_xy_m, self._last.fallback)

    def _planned(self, progress_m: float) -> Point:
        """The model car at this arc length. It drives on, or starts again, as needed."""
        road, points = self.task.road, self._points
        if not road.closed:
            progress_m = min(progress_m, road.length_m)
        run_in_m = RUN_IN_S * self.task.driving.cruise_mps
        if not points or not points[0][0] <= progress_m <= points[-1][0] + run_in_m:
            self._start(progress_m - run_in_m)
        for _ in range(KEPT_POINTS // 2):
            if points[-1].progress_m > progress_m:
                break
            self._advance()
        after = min(max(bisect.bisect(points, (progress_m,)), 1), len(points) - 1)
        first, second = points[after - 1], points[after]
        share = min((progress_m - first[0]) / max(second[0] - first[0], 1e-9), 1.0)
        return Point(*(a + share * (b - a) for a, b in zip(first, second, strict=True)))

    def _start(self, progress_m: float) -> None:
        at = self.task.road.sample(progress_m)
        state = State(*map(float, (*at[:3], self._profile.at(progress_m))))
        self._car = Car(self._model, state)
        self._car_tracker = Tracker(self.task.road, progress_m)
        self._mpc.reset()
        self._points.clear()
        self._advance()

    def _advance(self) -> None:
        state = self._car.state
        here = self._car_tracker.update(*state[:3])
        self._last = self._mpc.step(Observation(self._car.time_s, state.speed_mps, state))
        error_rad = wrap_angle(state.heading_rad - here.heading_rad)
        steering_rad = self._last.command.steering_rad
        self._points.append(Point(*here[:2], error_rad, state.speed_mps, steering_rad))
        self._car.step(self._last.command, self.task.driving.period_s)
        if len(self._points) > 2 * KEPT_POINTS:
            del self._points[:KEPT_POINTS]

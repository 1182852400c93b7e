"""The model-predictive expert."""

import cmath
from typing import Annotated

import numpy as np
from pydantic import Field

from iliar.control.base import Controller, Decision, Observation, Task
from iliar.control.delay import DelayPredictor
from iliar.control.mpc_problem import Solver, Weights
from iliar.control.speed import SpeedProfile
from iliar.control.turning import TurnRound
from iliar.road.path import Projection, Tracker, wrap_angle
from iliar.settings import NonNegative, Positive
from iliar.vehicle.messages import State, no_path

# Steering's effect grows with speed squared, and its square is what is weighted: that makes 4.
# The rest allows for the tyres, which answer ever later and are not in the model.
CALMING_POWER = 8


class Mpc(Controller):
    def __init__(
        self,
        task: Task,
        *,
        horizon_steps: Annotated[int, Field(ge=2, le=200)],
        latency_s: NonNegative,
        weights: Weights,
        calm_above_mps: Positive,
    ) -> None:
        super().__init__(task)
        vehicle, driving = task.vehicle, task.driving
        self._steps = horizon_steps
        self._latency_s = latency_s
        self._calm_above_mps = calm_above_mps
        self._profile = SpeedProfile(task.road, driving)
        # On a model, errors count as they would at full size, with the same accelerations.
        at_scale = {"cte": weights.cte / vehicle.scale**2, "speed": weights.speed / vehicle.scale}
        self.solver = Solver(
            horizon_steps,
            driving.period_s,
            vehicle.wheelbase_m,
            weights.model_copy(update=at_scale),
            lower=(-vehicle.max_road_wheel_rad, -driving.max_braking_mps2),
            upper=(vehicle.max_road_wheel_rad, driving.max_acceleration_mps2),
        )
        one_step_on = np.minimum(np.arange(1, horizon_steps + 1), horizon_steps - 1)
        self._shift = np.r_[one_step_on, one_step_on + horizon_steps]
        self.reset()

    def reset(self) -> None:
        self._tracker = Tracker(self.task.road)
        self._delay = DelayPredictor(self.task.vehicle, self._latency_s)
        self._turn = TurnRound(self.task)
        self._plan = np.zeros(2 * self._steps)
        self._previous: np.ndarray | None = None

    def step(self, observation: Observation) -> Decision:
        vehicle = self.task.vehicle
        assert observation.state is not None
        if observation.sent_instead is not None and self._previous is not None:
            self._delay.replace_last(observation.sent_instead)
            self._previous[0] = vehicle.to_road_wheel_rad(observation.sent_instead.steering_rad)
        start = self._delay.predict(observation.time_s, observation.state)
        if self._previous is None:
            curvature_per_m = start.yaw_rate_radps / max(start.speed_mps, 0.1)
            self._previous = np.array([np.arctan(vehicle.wheelbase_m * curvature_per_m), 0.0])

        guess = self._plan[self._shift]
        solution = None
        if np.isfinite(start).all():
            here = self._tracker.update(start.x_m, start.y_m, start.heading_rad)
            if (turning := self._turn.command(start, here)) is not None:
                self._plan[:] = 0.0
                self._previous[:] = vehicle.to_road_wheel_rad(turning.steering_rad), 0.0
                self._delay.record(observation.time_s, turning)
                return Decision(turning)
            reference = self._reference(start, here, guess)
            factor = max(start.speed_mps / self._calm_above_mps, 1.0) ** CALMING_POWER
            solution = self.solver.solve(guess, start.speed_mps, reference, self._previous, factor)
        if solution is None:
            # The last plan runs out by braking.
            self._plan, predicted_xy_m = guess, no_path()
            self._plan[-1] = self.solver.lower[-1]
        else:
            self._plan, positions_m = solution
            world = positions_m.view(complex) * cmath.rect(1, start.heading_rad)
            predicted_xy_m = (world + complex(start.x_m, start.y_m)).view(float)

        self._previous = self._plan[:: self._steps].copy()
        wheel_rad, acceleration_mps2 = self._previous.tolist()
        speed_mps = start.speed_mps if solution else 0.0
        command = vehicle.command(vehicle.to_steering_rad(wheel_rad), acceleration_mps2, speed_mps)
        self._delay.record(observation.time_s, command)
        return Decision(command, predicted_xy_m, fallback=solution is None)

    def _reference(self, start: State, here: Projection, plan: np.ndarray) -> np.ndarray:
        """The road where the plan's speeds will take the car, in the frame of `start`."""
        step_s = self.task.driving.period_s
        gains_mps = plan[self._steps :] * step_s
        speeds_mps = np.maximum(start.speed_mps + gains_mps.cumsum() - gains_mps / 2, 0)
        stations_m = here.progress_m + speeds_mps.cumsum() * step_s
        road = self.task.road.sample(stations_m)
        local = (road.x_m - start.x_m + 1j * (road.y_m - start.y_m)) * cmath.rect(
            1, -start.heading_rad
        )
        offset_rad = wrap_angle(here.heading_rad - start.heading_rad) - here.heading_rad
        return np.array(
            [
                local.real,
                local.imag,
                road.heading_rad + offset_rad,
                road.curvature_per_m,
                self._profile.at(stations_m),
            ]
        )

"""A trained network at the wheel. It sees three JPEGs and its own speed, nothing else."""

import math

from iliar.control.base import Controller, Decision, Observation, Task
from iliar.control.policy import Policy, Prediction
from iliar.control.speed import hold_speed
from iliar.settings import Count, Fraction, Positive, UserPath
from iliar.vehicle.messages import Command


class Autopilot(Controller):
    uses_road = False
    uses_cameras = True

    def __init__(
        self,
        task: Task,
        *,
        model_path: UserPath,
        max_throttle: Fraction,
        crawl_share: Fraction,
        speed_gain_per_s: Positive,
        threads: Count,
    ) -> None:
        super().__init__(task)
        self.policy = Policy(model_path, threads)
        self._max_throttle = max_throttle
        self._crawl_mps = crawl_share * task.driving.cruise_mps
        self._gain_per_s = speed_gain_per_s
        self.reset()

    def reset(self) -> None:
        self._speed_mps = 0.0
        self._last_command = Command()

    def step(self, observation: Observation) -> Decision:
        """Raises `BrokenImage` if a frame does not decode."""
        assert observation.frames is not None
        vehicle, driving = self.task.vehicle, self.task.driving
        if math.isfinite(observation.speed_mps):
            self._speed_mps = observation.speed_mps
        else:
            # A car that reports no speed: reckon it from the pedals.
            acting = observation.sent_instead or self._last_command
            self._speed_mps = vehicle.next_speed_mps(acting, self._speed_mps, driving.period_s)

        prediction = self.policy.predict(observation.frames, self._speed_mps)
        if not math.isfinite(prediction.steering_rad + (prediction.target_speed_mps or 0.0)):
            self._last_command = Command(self._last_command.steering_rad, 0, vehicle.max_brake_nm)
            return Decision(self._last_command, fallback=True)
        command = hold_speed(
            self.task,
            prediction.steering_rad,
            self._speed_mps,
            self._target_mps(prediction),
            self._gain_per_s,
        )
        self._last_command = command._replace(throttle=min(command.throttle, self._max_throttle))
        return Decision(self._last_command)

    def _target_mps(self, prediction: Prediction) -> float:
        driving = self.task.driving
        curvature_per_m = abs(self.task.vehicle.curvature_per_m(prediction.steering_rad))
        corner_mps = math.sqrt(driving.max_lateral_mps2 / max(curvature_per_m, 1e-9))
        target_mps = min(driving.cruise_mps, corner_mps)
        if prediction.target_speed_mps is None:
            return target_mps
        # At a standstill the view never changes, so a network that asked for zero would stay.
        return min(target_mps, max(prediction.target_speed_mps, self._crawl_mps))

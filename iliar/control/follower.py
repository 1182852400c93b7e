"""What PID, pure pursuit and Stanley share: everything but the steering law."""

import math
from abc import abstractmethod

import numpy as np

from iliar.control.base import Controller, Decision, Observation, Task
from iliar.control.delay import DelayPredictor
from iliar.control.speed import SpeedProfile, hold_speed
from iliar.control.turning import TurnRound
from iliar.road.path import Projection, Tracker
from iliar.vehicle.messages import Command, State, no_path


class PathFollower(Controller):
    """Steers from where the car will be after `latency_s`, at the speed that corners allow."""

    def __init__(
        self,
        task: Task,
        latency_s: float,
        speed_gain_per_s: float,
        profile: SpeedProfile | None = None,
    ) -> None:
        super().__init__(task)
        self._latency_s = latency_s
        self._speed_gain_per_s = speed_gain_per_s
        self._profile = profile or SpeedProfile(task.road, task.driving)
        self.reset()

    @abstractmethod
    def road_wheel_rad(self, time_s: float, state: State, here: Projection) -> float:
        """The steering law."""

    def predicted_xy_m(self) -> np.ndarray:
        """Where the last steering leads, if the law knows."""
        return no_path()

    def reset(self) -> None:
        self._tracker = Tracker(self.task.road)
        self._delay = DelayPredictor(self.task.vehicle, self._latency_s)
        self._turn = TurnRound(self.task)
        self._steering_rad = 0.0

    def step(self, observation: Observation) -> Decision:
        assert observation.state is not None
        if observation.sent_instead is not None:
            self._delay.replace_last(observation.sent_instead)
        if all(map(math.isfinite, observation.state)):
            state = self._delay.predict(observation.time_s, observation.state)
            decision = self._follow(observation.time_s, state)
        else:
            stop = Command(self._steering_rad, 0.0, self.task.vehicle.max_brake_nm)
            decision = Decision(stop, fallback=True)
        self._steering_rad = decision.command.steering_rad
        self._delay.record(observation.time_s, decision.command)
        return decision

    def _follow(self, time_s: float, state: State) -> Decision:
        here = self._tracker.update(*state[:3])
        if (turning := self._turn.command(state, here)) is not None:
            return Decision(turning)
        steering_rad = self.task.vehicle.to_steering_rad(self.road_wheel_rad(time_s, state, here))
        target_mps = float(self._profile.at(here.progress_m))
        command = hold_speed(
            self.task, steering_rad, state.speed_mps, target_mps, self._speed_gain_per_s
        )
        return Decision(command, self.predicted_xy_m())

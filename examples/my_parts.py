"""A model and a controller of your own. From this folder:

iliar train --config-dir conf model=linear data.root=../data
iliar evaluate --config-dir conf controller=carrot
"""

import math

import torch
from torch import nn

from iliar.control.base import Controller, Decision, Observation, Task
from iliar.control.speed import hold_speed
from iliar.learning.spec import ModelSpec
from iliar.road.path import Tracker, wrap_angle
from iliar.settings import Count, Positive


class Linear(nn.Module):
    """One linear layer over a coarse copy of the views."""

    def __init__(self, spec: ModelSpec, *, pool_px: Count) -> None:
        super().__init__()
        channels, height_px, width_px = spec.shape
        cells = channels * (height_px // pool_px) * (width_px // pool_px)
        self.layers = nn.Sequential(
            nn.AvgPool2d(pool_px), nn.Flatten(), nn.Linear(cells, spec.outputs)
        )

    def forward(self, views: torch.Tensor) -> torch.Tensor:
        return self.layers(views)


class Carrot(Controller):
    """Steers in proportion to the bearing of a point up the road."""

    def __init__(self, task: Task, *, ahead_m: Positive, gain: Positive) -> None:
        super().__init__(task)
        self._ahead_m, self._gain = ahead_m, gain
        self.reset()

    def reset(self) -> None:
        self._tracker = Tracker(self.task.road)

    def step(self, observation: Observation) -> Decision:
        car, task = observation.state, self.task
        assert car is not None
        here = self._tracker.update(car.x_m, car.y_m, car.heading_rad)
        goal = task.road.sample(here.progress_m + self._ahead_m)
        bearing_rad = math.atan2(goal.y_m - car.y_m, goal.x_m - car.x_m) - car.heading_rad
        steering_rad = task.vehicle.to_steering_rad(self._gain * wrap_angle(bearing_rad))
        return Decision(hold_speed(task, steering_rad, car.speed_mps, task.driving.cruise_mps, 1.0))

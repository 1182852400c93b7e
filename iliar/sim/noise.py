"""Steering noise that pushes the car off line, so that the expert shows how to come back."""

import math
from typing import Annotated

import numpy as np
from pydantic import Field

from iliar.control.recovery import steering_back_per_m
from iliar.settings import NonNegative, Positive, Settings
from iliar.vehicle.messages import Command
from iliar.vehicle.parameters import Vehicle

# At full size. With the same accelerations, a model's times and speeds shrink by √scale.
SLOWEST_MPS = 7.0
SWAY_PERIOD_S = (10.0, 30.0)


class Noise(Settings):
    # As a sideways push, so that it upsets the car equally at any speed.
    lateral_mps2: NonNegative
    correlation_s: Positive
    spread: Annotated[float, Field(ge=1, le=100)]


class SteeringNoise:
    """An Ornstein-Uhlenbeck process added to the steering."""

    def __init__(
        self, noise: Noise, vehicle: Vehicle, period_s: float, seed: int, sway_m: float = 0.0
    ) -> None:
        """With `sway_m`, a slow push also takes the car about that far to each side in turn."""
        self._vehicle = vehicle
        self._slowest_mps = SLOWEST_MPS * math.sqrt(vehicle.scale)
        period_s /= math.sqrt(vehicle.scale)
        self._memory = math.exp(-period_s / noise.correlation_s)
        self._rng = np.random.default_rng(seed)
        # Gentle drives teach precision and rough ones recovery.
        strength_mps2 = noise.lateral_mps2 * noise.spread ** self._rng.uniform(-1, 1)
        self._kick_mps2 = strength_mps2 * math.sqrt(1 - self._memory**2)
        self._push_mps2 = 0.0
        self._sway_m = sway_m
        if sway_m:
            self._sway_rad = self._rng.uniform(0, math.tau)
            self._sway_step_rad = math.tau * period_s / self._rng.uniform(*SWAY_PERIOD_S)

    def __call__(self, command: Command, speed_mps: float) -> Command:
        vehicle = self._vehicle
        self._push_mps2 = self._memory * self._push_mps2 + self._kick_mps2 * self._rng.normal()
        curvature_per_m = self._push_mps2 / max(speed_mps, self._slowest_mps) ** 2
        if self._sway_m:
            self._sway_rad += self._sway_step_rad
            offset_m = self._sway_m * math.sin(self._sway_rad)
            curvature_per_m -= float(steering_back_per_m(vehicle, speed_mps, offset_m, 0.0))
        noise_rad = vehicle.to_steering_rad(math.atan(vehicle.wheelbase_m * curvature_per_m))
        return command._replace(
            steering_rad=vehicle.limit_steering(command.steering_rad + noise_rad)
        )

"""The actuators and the dynamics together: a car that takes commands."""

import math

from iliar.vehicle import dynamics
from iliar.vehicle.actuators import Actuators
from iliar.vehicle.messages import Command, State
from iliar.vehicle.parameters import Vehicle


class Car:
    def __init__(
        self, vehicle: Vehicle, state: State, time_s: float = 0.0, step_s: float = 0.01
    ) -> None:
        self.state = state
        self.time_s = time_s
        self._vehicle = vehicle
        self._step_s = step_s
        self._actuators = Actuators(vehicle)

    def step(self, command: Command | None, duration_s: float) -> None:
        """Send a command, or nothing, then let time pass."""
        if command is not None:
            self._actuators.send(command, self.time_s)
        count = max(1, math.ceil(duration_s / self._step_s - 1e-9))
        step_s = duration_s / count
        for index in range(count):
            acting = self._actuators.advance(self.time_s + index * step_s, step_s)
            self.state = dynamics.advance(self._vehicle, self.state, acting, step_s)
        self.time_s = round(self.time_s + duration_s, 9)

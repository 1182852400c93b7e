"""Where the car has gone, from its own commands and its speed."""

import math

from iliar.vehicle.car import Car
from iliar.vehicle.messages import Command, State
from iliar.vehicle.parameters import Vehicle

LONGEST_STEP_S = 1.0  # after a longer gap nothing is known of the car anyway


class DeadReckoning:
    """A model of the car that gets the same commands. Its frame starts at the car."""

    def __init__(self, vehicle: Vehicle, latency_s: float) -> None:
        self._car = Car(vehicle.model_copy(update={"latency_s": latency_s}), State())
        self._time_s = math.inf
        self.odometer_m = 0.0

    @property
    def pose(self) -> State:
        return self._car.state

    def advance(self, time_s: float, sent: Command, speed_mps: float) -> None:
        """`sent` went to the car at the last call. A speed of NaN is reckoned from the pedals."""
        if time_s > self._time_s:
            duration_s = min(time_s - self._time_s, LONGEST_STEP_S)
            self._car.step(sent, duration_s)
            self.odometer_m += abs(self.pose.speed_mps) * duration_s
        self._time_s = time_s
        if math.isfinite(speed_mps):
            self._car.state = self.pose._replace(speed_mps=speed_mps)

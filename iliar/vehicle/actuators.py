"""Between a command and the wheels: delay, steering lag and rate, time-outs."""

import math
from collections import deque

from iliar.vehicle.messages import Command
from iliar.vehicle.parameters import Vehicle

WATCHDOG_BRAKE_SHARE = 0.5
TIME_TOLERANCE_S = 1e-9


class Actuators:
    def __init__(self, vehicle: Vehicle, holding: Command = Command()) -> None:
        """`holding` is in force until the first command takes effect."""
        self._vehicle = vehicle
        self._in_flight: deque[tuple[float, Command]] = deque()
        self._active = holding
        self._active_since_s = math.inf
        self._steering_rad = vehicle.limit_steering(holding.steering_rad)

    def send(self, command: Command, time_s: float) -> None:
        if all(map(math.isfinite, command)):
            self._in_flight.append((time_s + self._vehicle.latency_s, command))

    def advance(self, time_s: float, duration_s: float) -> Command:
        """What acts on the car from `time_s` for `duration_s`."""
        vehicle = self._vehicle
        while self._in_flight and self._in_flight[0][0] <= time_s + TIME_TOLERANCE_S:
            self._active_since_s, self._active = self._in_flight.popleft()
        steering_rad, throttle, brake_nm, gear = self._active
        reach_rad = vehicle.max_steering_rate_radps * duration_s
        gap_rad = vehicle.limit_steering(steering_rad) - self._steering_rad
        gap_rad *= vehicle.steering_share(duration_s)
        self._steering_rad += min(max(gap_rad, -reach_rad), reach_rad)

        silence_s = time_s - self._active_since_s + TIME_TOLERANCE_S
        if silence_s >= vehicle.watchdog_s:
            throttle, brake_nm = 0.0, WATCHDOG_BRAKE_SHARE * vehicle.max_brake_nm
        elif silence_s >= vehicle.pedal_timeout_s:
            throttle, brake_nm = 0.0, 0.0
        return Command(self._steering_rad, throttle, brake_nm, gear)

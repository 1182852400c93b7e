"""Driving with keys, which are only ever up or down."""

import math
from collections.abc import Set

from iliar.control.base import Task
from iliar.control.speed import hold_speed
from iliar.vehicle.messages import DRIVE, Command

LEFT, RIGHT, GO, BRAKE, HOLD = "left", "right", "go", "brake", "hold"
FULL_SWEEP_S = 0.8
CENTRING_S = 0.4
# A held key corners this much harder than an expert does, and no harder.
LATERAL_SHARE = 1.3
REVERSE_SPEED_SHARE = 0.3
SPEED_GAIN_PER_S = 1.0


class Keyboard:
    """Every key is its own deadman. Steering builds up while one is held, less so at speed."""

    def __init__(self, task: Task, max_steer_rad: float, max_throttle: float) -> None:
        self._task = task
        self._max_steer_rad = max_steer_rad
        self._max_throttle = max_throttle
        self._deflection = 0.0

    def command(self, held: Set[str], speed_mps: float, gear: int) -> Command | None:
        """Call it once a step. None if no key is held."""
        vehicle, driving = self._task.vehicle, self._task.driving
        if not held:
            self._deflection = 0.0
            return None
        goal = (LEFT in held) - (RIGHT in held)
        outward = goal != 0 and goal * self._deflection >= 0
        reach = driving.period_s / (FULL_SWEEP_S if outward else CENTRING_S)
        self._deflection += min(max(goal - self._deflection, -reach), reach)
        sharpest_per_m = LATERAL_SHARE * driving.max_lateral_mps2 / max(speed_mps**2, 1e-6)
        sharpest_rad = vehicle.to_steering_rad(math.atan(vehicle.wheelbase_m * sharpest_per_m))
        steering_rad = self._deflection * min(sharpest_rad, self._max_steer_rad)

        if BRAKE in held:
            brake_nm = vehicle.command(0.0, -driving.max_braking_mps2, 0.0).brake_nm
            return Command(steering_rad, 0.0, brake_nm, gear)
        if GO not in held:
            return Command(steering_rad, gear=gear)
        direction, share = (1, 1.0) if gear == DRIVE else (-1, REVERSE_SPEED_SHARE)
        target_mps = share * driving.cruise_mps
        command = hold_speed(
            self._task, steering_rad, direction * speed_mps, target_mps, SPEED_GAIN_PER_S
        )
        return command._replace(throttle=min(command.throttle, self._max_throttle), gear=gear)

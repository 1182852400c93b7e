"""The limits of the steering lock: turning round, and corners that are too tight."""

import logging
import math

import numpy as np

from iliar.control.base import Task
from iliar.control.speed import hold_speed
from iliar.road.path import Projection, Road, wrap_angle
from iliar.vehicle.messages import DRIVE, REVERSE, Command, State
from iliar.vehicle.parameters import Vehicle

WRONG_WAY_RAD = math.radians(70)
TURNED_RAD = math.radians(25)
CRAWL_LATERAL_MPS2 = 0.5
SPEED_GAIN_PER_S = 1.5
STANDSTILL_MPS = 0.05
CLEARANCE_WHEELBASES = 0.3

log = logging.getLogger(__name__)


class TurnRound:
    """No steering law holds for a car that faces the wrong way, so it is turned at a crawl.

    It uses full lock, and changes between forward and reverse at each edge of the road.
    """

    def __init__(self, task: Task) -> None:
        self._task = task
        self._side = 0.0  # to which it turns: 1 is left, and 0 is not turning
        self._direction = 1.0

    def command(self, state: State, here: Projection) -> Command | None:
        """None if the car faces along the road."""
        vehicle, driving = self._task.vehicle, self._task.driving
        error_rad = wrap_angle(here.heading_rad - state.heading_rad)
        if abs(error_rad) < (TURNED_RAD if self._side else WRONG_WAY_RAD):
            self._side, self._direction = 0.0, 1.0
            return None
        self._side = self._side or math.copysign(1, error_rad)
        if self._is_blocked(state, here, self._direction):
            self._direction = -self._direction

        direction = self._direction
        rolling_on = direction * state.speed_mps < -STANDSTILL_MPS
        lock = self._side * (-direction if rolling_on else direction)
        steering_rad = lock * vehicle.max_steering_rad
        crawl_mps = math.sqrt(CRAWL_LATERAL_MPS2 * vehicle.min_turn_radius_m)
        if rolling_on or self._is_blocked(state, here, direction):
            return vehicle.command(steering_rad, -driving.max_braking_mps2, 0.0)
        target_mps = min(crawl_mps, driving.cruise_mps)
        command = hold_speed(
            self._task, steering_rad, direction * state.speed_mps, target_mps, SPEED_GAIN_PER_S
        )
        return command._replace(gear=DRIVE if direction > 0 else REVERSE)

    def _is_blocked(self, state: State, here: Projection, direction: float) -> bool:
        """Whether the leading axle is at the edge of the road and heading over it."""
        wheelbase_m = self._task.vehicle.wheelbase_m
        leading = state.ahead(wheelbase_m * (direction > 0))
        axle = self._task.road.project(*leading, here.progress_m, 2 * wheelbase_m)
        outward = direction * math.sin(state.heading_rad - axle.heading_rad) * axle.cte_m > 0
        return outward and axle.margin_m < CLEARANCE_WHEELBASES * wheelbase_m


def warn_if_too_tight(road: Road, vehicle: Vehicle) -> None:
    if road.min_radius_m < vehicle.min_turn_radius_m:
        log.warning(
            "%s has a corner of radius %.2f m, %.0f m from the start, and this vehicle cannot "
            "turn tighter than %.2f m; it will run wide unless you ease that corner.",
            road.name,
            road.min_radius_m,
            road.stations_m[np.abs(road.points.curvature_per_m).argmax()],
            vehicle.min_turn_radius_m,
        )

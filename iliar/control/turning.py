"""The limits of the steering lock: turning round, and corners that are too tight."""

import logging
import math

import numpy as np

from iliar.control.base import Task
from iliar.control.speed import hold_speed
from iliar.road.path import Projection, Road, wrap_angle
from iliar.vehicle.messages import Command, State
from iliar.vehicle.parameters import Vehicle

TURNING_LATERAL_MPS2 = 1.0
TURNING_SPEED_GAIN_PER_S = 1.0

log = logging.getLogger(__name__)


def turn_round(task: Task, state: State, here: Projection) -> Command | None:
    """Full lock at a crawl if the car faces the wrong way, where no steering law holds."""
    error_rad = wrap_angle(here.heading_rad - state.heading_rad)
    if abs(error_rad) <= math.pi / 2:
        return None
    vehicle = task.vehicle
    radius_m = vehicle.min_turn_radius_m
    # Each way round ends beside where it began: take the one that ends nearer the centre line.
    side = math.copysign(1, error_rad)
    short_way_m = here.cte_m - side * radius_m * (1 - math.cos(error_rad))
    long_way_m = here.cte_m + side * radius_m * (1 - math.cos(error_rad))
    if abs(error_rad) > 0.9 * math.pi and abs(long_way_m) < abs(short_way_m):
        side = -side
    crawl_mps = min(math.sqrt(TURNING_LATERAL_MPS2 * radius_m), task.driving.cruise_mps)
    steering_rad = side * vehicle.max_steering_rad
    return hold_speed(task, steering_rad, state.speed_mps, crawl_mps, TURNING_SPEED_GAIN_PER_S)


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

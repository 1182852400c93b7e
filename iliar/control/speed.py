"""How fast to go: the profile that corners allow, and the pedals that hold a speed."""

import math

import numpy as np
from numpy.typing import ArrayLike

from iliar.control.base import Driving, Task
from iliar.road.path import Road
from iliar.vehicle.messages import Command

# Plan below the limits, so that there is something left to correct with.
LATERAL_SHARE = 0.78
SEEN_LATERAL_SHARE = 0.7  # a corner that is only seen looks gentler than it is
LONGITUDINAL_SHARE = 0.5
STOPPING_SHARE = 0.75  # of the braking, that must suffice to stop within a seen path
# Speed follows its target with a lag, so hold a corner's speed this long either side of it.
LEAD_S = 1.0
# The car crawls the last stretch of an open road, so that it stops just past the end.
ARRIVAL_SHARE = 0.1
ARRIVAL_S = 6.0


class SpeedProfile:
    """The highest speed at each arc length that keeps within the limits of `driving`."""

    def __init__(self, road: Road, driving: Driving) -> None:
        self._road = road
        curvature_per_m = np.maximum(np.abs(road.points.curvature_per_m), 1e-9)
        corner_mps = np.sqrt(LATERAL_SHARE * driving.max_lateral_mps2 / curvature_per_m)
        limit_mps = np.minimum(corner_mps, driving.cruise_mps)
        count = len(limit_mps)
        if road.closed:
            limit_mps = np.r_[limit_mps[:-1], limit_mps[:-1], limit_mps]
        else:
            arrival_mps = ARRIVAL_SHARE * driving.cruise_mps
            last = road.stations_m >= road.length_m - arrival_mps * ARRIVAL_S
            limit_mps[last] = np.minimum(limit_mps[last], arrival_mps)
        along_m = np.arange(len(limit_mps)) * road.spacing_m

        # Each point's limit also binds the stretch that the car covers in LEAD_S around it.
        reach = np.rint(limit_mps * LEAD_S / road.spacing_m).astype(int)
        here = np.arange(len(limit_mps))
        held_mps = limit_mps.copy()
        for shift in range(1, 9):
            for target in (here - reach * shift // 8, here + reach * shift // 8):
                np.minimum.at(held_mps, np.clip(target, 0, here[-1]), limit_mps)

        # v² changes by at most 2·a·distance, which is a running minimum in each direction.
        braking = 2 * LONGITUDINAL_SHARE * driving.max_braking_mps2 * along_m
        squared = np.minimum.accumulate((held_mps**2 + braking)[::-1])[::-1] - braking
        gaining = 2 * LONGITUDINAL_SHARE * driving.max_acceleration_mps2 * along_m
        squared = np.minimum.accumulate(squared - gaining) + gaining
        first = count - 1 if road.closed else 0
        self._speed_mps = np.sqrt(np.maximum(squared[first : first + count], 0))

    def at(self, progress_m: ArrayLike) -> np.ndarray:
        road = self._road
        along_m = np.mod(progress_m, road.length_m) if road.closed else np.asarray(progress_m)
        speed_mps = np.interp(along_m, road.stations_m, self._speed_mps)
        # Past the end of an open road there is nowhere to go.
        return speed_mps if road.closed else speed_mps * (along_m <= road.length_m)


def speed_within_sight(task: Task, path: Road, progress_m: float) -> float:
    """The highest speed from which the car can take a seen path's corners, and stop on it."""
    driving, heading_rad = task.driving, path.points.heading_rad
    # A network's path is rough from point to point, so curvature is taken over a stretch.
    count = min(math.ceil(2 * task.vehicle.wheelbase_m / path.spacing_m), len(heading_rad) - 1)
    stretch_m = count * path.spacing_m
    curvature_per_m = np.abs(heading_rad[count:] - heading_rad[:-count]) / stretch_m
    corner_mps = np.sqrt(SEEN_LATERAL_SHARE * driving.max_lateral_mps2 / (curvature_per_m + 1e-6))
    ahead_m = path.stations_m[:-count] + stretch_m / 2 - progress_m
    braking_m = np.maximum(ahead_m - corner_mps * LEAD_S, 0)
    squared = corner_mps**2 + 2 * LONGITUDINAL_SHARE * driving.max_braking_mps2 * braking_m
    stopping = 2 * STOPPING_SHARE * driving.max_braking_mps2 * max(path.length_m - progress_m, 0)
    return min(math.sqrt(squared[ahead_m > -stretch_m].min(initial=stopping)), driving.cruise_mps)


def hold_speed(
    task: Task, steering_rad: float, speed_mps: float, target_mps: float, gain_per_s: float
) -> Command:
    """The proportional speed control that every controller but the MPC shares."""
    wanted_mps2 = gain_per_s * (target_mps - speed_mps)
    limits = task.driving
    acceleration_mps2 = min(
        max(wanted_mps2, -limits.max_braking_mps2), limits.max_acceleration_mps2
    )
    return task.vehicle.command(steering_rad, acceleration_mps2, speed_mps)

"""Drives along paths that a camera saw, with no map and no position fix."""

import cmath
import math

import numpy as np

from iliar.control.base import Task
from iliar.control.delay import DelayPredictor
from iliar.control.knock_check import FRESH_S, KnockCheck
from iliar.control.pure_pursuit import pursue
from iliar.control.speed import speed_within_sight
from iliar.road.path import Road
from iliar.vehicle.dynamics import understeer_factor
from iliar.vehicle.messages import State

SUBDIVISIONS = 2
MEMORY_S = 0.1  # over which successive paths are averaged
MIN_LENGTH_WHEELBASES = 0.5
JUMP_WHEELBASES = 3.0  # of two paths, whose directions are compared
TYRE_LAGS = 2.0  # added to the look-ahead, or a fast car weaves


class PathDriver:
    """Poses and the path are in the frame of the car's dead reckoning."""

    def __init__(
        self,
        task: Task,
        latency_s: float,
        lookahead_gain_s: float,
        lane_offset_m: float,
        knock: KnockCheck | None,
    ) -> None:
        """`lane_offset_m` is from the network's line to the one to follow."""
        self._task, self._gain_s, self._lane_offset_m = task, lookahead_gain_s, lane_offset_m
        self._seen_s = -math.inf
        self._knock = knock
        self.delay = DelayPredictor(task.vehicle, latency_s, with_tyres=True)
        self.path: Road | None = None

    def see(self, path_xy_m: np.ndarray, pose: State, time_s: float) -> None:
        """Take up (N, 2) points that were seen, in the car's frame, from `pose`."""
        points_m = path_xy_m[:, 0] + 1j * path_xy_m[:, 1].astype(float)
        if self._lane_offset_m:
            left = 1j * np.exp(1j * np.angle(np.gradient(points_m)))
            points_m = points_m + self._lane_offset_m * left
        points_m = _subdivided(points_m)
        along_m = np.concatenate([[0], np.abs(points_m[1:] - points_m[:-1]).cumsum()])
        wheelbase_m = self._task.vehicle.wheelbase_m
        if along_m[-1] < MIN_LENGTH_WHEELBASES * wheelbase_m:
            return
        even_m = np.arange(len(points_m)) * (along_m[-1] / (len(points_m) - 1))
        points_m = np.interp(even_m, along_m, points_m)
        if self.path is not None:
            before = self.path.sample(self._progress_m(pose) + even_m)
            before_m = pose.to_car_frame(before.x_m + 1j * before.y_m)
            near = min(even_m.searchsorted(JUMP_WHEELBASES * wheelbase_m), len(even_m) - 1)
            jump = (points_m[near] - points_m[0]) * (before_m[near] - before_m[0]).conjugate()
            age_s = abs(time_s - self._seen_s)
            if self._knock and not self._knock.accepts(cmath.phase(jump), age_s, pose):
                return
            points_m += math.exp(-age_s / MEMORY_S) * (before_m - points_m)
            if self._knock and age_s < FRESH_S:
                self._knock.add_drift(points_m[0].imag - before_m[0].imag, age_s, pose)
                if self._knock.is_turned:  # the car will stop along this path
                    points_m *= cmath.rect(1, -self._knock.turn_rad)
        self.path = Road(pose.to_world_frame(points_m).view(float).reshape(-1, 2))
        self._seen_s = time_s

    def follow(self, time_s: float, pose: State) -> tuple[float, float, float]:
        """The steering, the speed to aim for, and the car's speed when they take effect."""
        assert self.path is not None
        vehicle = self._task.vehicle
        state = self.delay.predict(time_s, pose)
        progress_m, speed_mps = self._progress_m(state), max(state.speed_mps, 0.0)
        lookahead_s = self._gain_s + TYRE_LAGS * vehicle.tyre_lag_s(speed_mps)
        goal_m = progress_m + lookahead_s * speed_mps + vehicle.wheelbase_m
        curvature_per_m = pursue(self.path, goal_m, state, vehicle.scale)
        curvature_per_m *= understeer_factor(vehicle, speed_mps)
        steering_rad = vehicle.to_steering_rad(math.atan(vehicle.wheelbase_m * curvature_per_m))
        target_mps = speed_within_sight(self._task, self.path, progress_m)
        return steering_rad, target_mps, state.speed_mps

    def path_in_car_frame(self, pose: State) -> np.ndarray:
        assert self.path is not None
        points_m = self.path.xy_m.view(complex)[:: 2**SUBDIVISIONS, 0]
        return pose.to_car_frame(points_m).view(float).reshape(-1, 2)

    def _progress_m(self, state: State) -> float:
        assert self.path is not None
        # No further than the car can have come, or a hairpin's far side could be nearer.
        reach_m = 2 * abs(complex(state.x_m, state.y_m) - complex(*self.path.xy_m[0]))
        return self.path.project(state.x_m, state.y_m, 0.0, reach_m).progress_m


def _subdivided(points_m: np.ndarray) -> np.ndarray:
    """A cubic through each four points gives a new one between the middle two."""
    for _ in range(SUBDIVISIONS if len(points_m) > 2 else 0):
        first, last = (3 * (a - b) + c for a, b, c in (points_m[:3], points_m[:-4:-1]))
        padded = np.concatenate([[first], points_m, [last]])
        finer = np.empty(2 * len(points_m) - 1, complex)
        finer[::2] = points_m
        finer[1::2] = (9 * (padded[1:-2] + padded[2:-1]) - padded[:-3] - padded[3:]) / 16
        points_m = finer
    return points_m

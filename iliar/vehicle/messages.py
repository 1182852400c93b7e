"""What goes to the car and what comes back."""

import cmath
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

DRIVE, REVERSE = 0, 1


class Command(NamedTuple):
    steering_rad: float = 0.0  # at the steering wheel, positive to the left
    throttle: float = 0.0
    brake_nm: float = 0.0
    gear: int = DRIVE


class State(NamedTuple):
    """The middle of the rear axle (`base_footprint`). Speeds are in the car's own frame."""

    x_m: float = 0.0
    y_m: float = 0.0
    heading_rad: float = 0.0
    speed_mps: float = 0.0
    lateral_speed_mps: float = 0.0
    yaw_rate_radps: float = 0.0

    def ahead(self, distance_m: float) -> tuple[float, float]:
        """The point on the car's axis that far in front of the rear axle."""
        x_m = self.x_m + distance_m * math.cos(self.heading_rad)
        return x_m, self.y_m + distance_m * math.sin(self.heading_rad)

    def to_car_frame(self, points_m: np.ndarray) -> np.ndarray:
        """Points are complex numbers, x + iy."""
        return (points_m - complex(self.x_m, self.y_m)) * cmath.rect(1, -self.heading_rad)

    def to_world_frame(self, points_m: np.ndarray) -> np.ndarray:
        return points_m * cmath.rect(1, self.heading_rad) + complex(self.x_m, self.y_m)


class Measurements(NamedTuple):
    """The six values stored with each frame. One that is not known is NaN."""

    steering_rad: float
    throttle: float = math.nan
    brake_nm: float = math.nan
    speed_mps: float = math.nan
    cte_m: float = math.nan
    cte_rate_mps: float = math.nan


def no_path() -> np.ndarray:
    return np.empty((0, 2))


@dataclass(frozen=True)
class Telemetry:
    measurements: Measurements
    x_m: float = math.nan
    y_m: float = math.nan
    heading_rad: float = math.nan
    predicted_xy_m: np.ndarray = field(default_factory=no_path)
    confidence: float = math.nan  # of a network; in ROS it travels as a diagnostic

    def to_values(self) -> list[float]:
        """The order on `/telemetry`: the six measurements, the pose, then x, y pairs."""
        pose = (self.x_m, self.y_m, self.heading_rad)
        return [*map(float, (*self.measurements, *pose)), *self.predicted_xy_m.ravel().tolist()]

    @classmethod
    def from_values(cls, values: Sequence[float]) -> "Telemetry":
        """The inverse of `to_values`. What a shorter array lacks is NaN."""
        head = [*values[:9], *[math.nan] * 9]
        path = np.array(values[9:], dtype=float)
        pairs = path[: len(path) // 2 * 2].reshape(-1, 2)
        return cls(Measurements(*head[:6]), head[6], head[7], head[8], pairs)

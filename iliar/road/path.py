"""A road as a function of arc length, and the projection of a point onto it."""

import cmath
import math
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from iliar.errors import UserError
from iliar.keys import short_key

STANDARD_WIDTH_M = 10.0


class RoadPoints(NamedTuple):
    """The centre line at some arc lengths. Each field has the shape of those arc lengths."""

    x_m: np.ndarray
    y_m: np.ndarray
    heading_rad: np.ndarray
    curvature_per_m: np.ndarray
    left_width_m: np.ndarray
    right_width_m: np.ndarray

    def offset(self, left_m: ArrayLike) -> np.ndarray:
        """The (..., 2) positions that lie `left_m` to the left of these points."""
        x_m = self.x_m - np.sin(self.heading_rad) * left_m
        return np.stack([x_m, self.y_m + np.cos(self.heading_rad) * left_m], axis=-1)


class Projection(NamedTuple):
    progress_m: float  # keeps counting over laps
    cte_m: float  # positive to the left of the centre line
    heading_rad: float  # of the road
    margin_m: float  # to the edge on this side; negative off the road


def wrap_angle(angle_rad: float) -> float:
    return math.remainder(angle_rad, math.tau)


class Road:
    """A centre line with a width to each side. `fit_road` makes one from arbitrary points.

    The (N, 2) points must be evenly spaced; a closed road repeats its first point at the end.
    Arc lengths wrap round a closed road, and run on straight past the ends of an open one.
    """

    def __init__(
        self,
        xy_m: np.ndarray,
        left_width_m: ArrayLike = STANDARD_WIDTH_M / 2,
        right_width_m: ArrayLike = STANDARD_WIDTH_M / 2,
        name: str = "road",
    ) -> None:
        self.name = name
        self.source: Path | None = None  # the SDF world that it was read from, if any
        self.xy_m = xy_m
        self._vertices = xy_m[:, 0] + 1j * xy_m[:, 1]
        self._segments = self._vertices[1:] - self._vertices[:-1]
        self.length_m = float(np.abs(self._segments).sum())
        self.spacing_m = self.length_m / len(self._segments)
        self.closed = bool(abs(self._vertices[0] - self._vertices[-1]) < 1e-3 * self.spacing_m)
        self.stations_m = np.arange(len(xy_m)) * self.spacing_m

        first, last = self._segments[:1], self._segments[-1:]
        before, after = (last, first) if self.closed else (first, last)
        padded = np.concatenate([before, self._segments, after])
        turns_rad = np.angle(padded[1:] * padded[:-1].conj())
        heading_rad = cmath.phase(padded[0]) + turns_rad.cumsum() - turns_rad / 2
        self._table = np.empty((len(RoadPoints._fields), len(xy_m)))
        self._table[:4] = *xy_m.T, heading_rad, turns_rad / self.spacing_m
        self._table[4], self._table[5] = left_width_m, right_width_m
        self._slopes = self._table[:, 1:] - self._table[:, :-1]
        self.points = RoadPoints(*self._table)
        self._lap_turn_rad = float(self.points.heading_rad[-1] - self.points.heading_rad[0])
        self._lanes: dict[float, Road] = {}

    @cached_property
    def key(self) -> str:
        """The same for the same centre line, whatever its name."""
        points = self.sample(np.linspace(0, self.length_m, 50))
        return short_key(repr(np.rint(10 * points.offset(0.0)).astype(int).tolist()))

    def lane(self, left_m: float) -> "Road":
        """The same road, with its centre line moved to the left."""
        if left_m == 0:
            return self
        if left_m not in self._lanes:
            points = self.points
            widths_m = (points.left_width_m - left_m, points.right_width_m + left_m)
            if np.min(widths_m) <= 0 or (left_m * points.curvature_per_m).max() >= 1:
                raise UserError(
                    f"driving.lane_offset_m={left_m:g} is off {self.name}, or inside the centre of "
                    "one of its corners; choose a line nearer to the centre line."
                )
            line = points.offset(left_m).view(complex).ravel()
            along_m = np.r_[0, np.abs(np.diff(line)).cumsum()]
            even_m = np.linspace(0, along_m[-1], len(line))
            xy_m = np.interp(even_m, along_m, line).view(float).reshape(-1, 2)
            left_width_m, right_width_m = (np.interp(even_m, along_m, each) for each in widths_m)
            self._lanes[left_m] = Road(xy_m, left_width_m, right_width_m, self.name)
        return self._lanes[left_m]

    @property
    def min_radius_m(self) -> float:
        return 1 / max(float(np.abs(self.points.curvature_per_m).max()), 1e-9)

    def sample(self, progress_m: ArrayLike) -> RoadPoints:
        """The road at these arc lengths. Headings are continuous from lap to lap."""
        progress_m = np.asarray(progress_m, dtype=float)
        if self.closed:
            laps, along_m = np.divmod(progress_m, self.length_m)
        else:
            along_m = np.clip(progress_m, 0, self.length_m)
        position = along_m / self.spacing_m
        index = np.minimum(position.astype(int), len(self._segments) - 1)
        values = self._table[:, index] + self._slopes[:, index] * (position - index)
        if self.closed:
            values[2] += laps * self._lap_turn_rad
        else:
            values[0] += (progress_m - along_m) * np.cos(values[2])
            values[1] += (progress_m - along_m) * np.sin(values[2])
        return RoadPoints(*values)

    def locate(self, x_m: float, y_m: float, heading_rad: float | None = None) -> Projection:
        """Project onto the whole road. At a crossing, `heading_rad` picks the branch."""
        cost_m = np.abs(self._vertices - complex(x_m, y_m))
        if heading_rad is not None:
            misalignment = np.abs(np.sin(self.points.heading_rad - heading_rad))
            cost_m = cost_m + misalignment * self.points.left_width_m
        nearest_m = float(self.stations_m[cost_m[:-1].argmin()])
        return self.project(x_m, y_m, nearest_m, float(cost_m.min()))

    def project(self, x_m: float, y_m: float, near_m: float, reach_m: float) -> Projection:
        """Project onto the stretch within `reach_m` of the arc length `near_m`."""
        count = len(self._segments)
        middle = round(near_m / self.spacing_m)
        half = min(int(reach_m / self.spacing_m) + 2, count // 2 if self.closed else count)
        if not self.closed:
            middle = min(max(middle, 0), count - 1)
        first, stop = middle - half, middle + half
        if not self.closed:
            first, stop = max(first, 0), min(stop, count)
        if first >= 0 and stop <= count:
            window: slice | np.ndarray = slice(first, stop)
        else:
            window = np.arange(first, stop) % count
        # In units of its segment, the point is `along` ahead of the start and `.imag` to the left.
        local = (complex(x_m, y_m) - self._vertices[window]) / self._segments[window]
        along = np.minimum(np.maximum(local.real, 0.0), 1.0)
        best = int(np.abs(local - along).argmin())
        index, fraction, point = first + best, float(along[best]), complex(local[best])
        row = self._table[:, index % count] + self._slopes[:, index % count] * fraction
        _, _, heading_rad, _, left_m, right_m = row.tolist()
        if not self.closed and not 0 <= index + point.real <= count:
            fraction = point.real
        cte_m = math.copysign(abs(point - fraction), point.imag) * self.spacing_m
        return Projection(
            (index + fraction) * self.spacing_m,
            cte_m,
            heading_rad + index // count * self._lap_turn_rad,
            left_m - cte_m if cte_m > 0 else right_m + cte_m,
        )


class Tracker:
    """Follows one car along a road, searching only near where it was, so it keeps its branch."""

    TELEPORT_M = 50.0

    def __init__(self, road: Road, progress_m: float | None = None) -> None:
        self.road = road
        self._progress_m = progress_m
        self._position = complex(math.nan)

    def update(self, x_m: float, y_m: float, heading_rad: float | None = None) -> Projection:
        position = complex(x_m, y_m)
        moved_m = 0.0 if cmath.isnan(self._position) else abs(position - self._position)
        if self._progress_m is None or moved_m > self.TELEPORT_M:
            projection = self.road.locate(x_m, y_m, heading_rad)
        else:
            # On the inside of a corner the projection moves faster than the car.
            reach_m = 2 * moved_m + 6 * self.road.spacing_m
            projection = self.road.project(x_m, y_m, self._progress_m, reach_m)
        self._progress_m, self._position = projection.progress_m, position
        return projection

"""A stretch of a recording as a road: the line that was followed, and the frames along it."""

import math
from functools import lru_cache
from pathlib import Path

import numpy as np

from iliar.camera import jpeg, warp
from iliar.camera.rig import Camera, Frames
from iliar.recording.chunk import Sample, read_sample
from iliar.recording.dataset import Dataset
from iliar.recording.geometry import mounted_cameras, read_geometry
from iliar.recording.hindsight import STANDSTILL_WHEELBASES_PER_S, DrivenRun, distances_m
from iliar.road.path import Road
from iliar.vehicle.messages import State
from iliar.vehicle.parameters import Vehicle

MAX_OFFSET_M, FULL_SIZE_WHEELBASE_M = 1.0, 2.65
# The shortest validation block, 40 frames at 20 Hz, is still long enough.
MIN_DURATION_S, MIN_WHEELBASES = 1.5, 2.0
MAX_FRAMES = 2400  # a longer stretch is cut, so that its parts can be replayed at once
POINTS_PER_WHEELBASE = 5
QUALITY = 95

# `score` asks for each frame twice in a row: as it was recorded, and warped.
decoded_views = lru_cache(maxsize=1)(jpeg.decode_views)


def max_offset_m(vehicle: Vehicle) -> float:
    """How far the car may stray from the recorded line before it is put back."""
    return MAX_OFFSET_M * min(vehicle.wheelbase_m / FULL_SIZE_WHEELBASE_M, vehicle.scale)


class RecordedRoad(Road):
    """Its arrays have an entry for each frame. It holds no pictures, only where they are."""

    def __init__(self, dataset: Dataset, run: DrivenRun, line_poses: np.ndarray) -> None:
        """`line_poses` are beside the run's own, on the line that its driver meant to follow."""
        self.rows, self.time_s, self.speed_mps, self.poses, self.setup = run
        self.line_poses, self.along_m = line_poses, distances_m(line_poses)
        self._mounts = read_geometry(dataset).mounts[self.rows]
        table = dataset.table.iloc[self.rows]
        self._chunks: list[Path] = [dataset.chunks[number] for number in table.chunk]
        self._offsets = table.offset.to_numpy()

        wheelbase_m, limit_m = self.setup.vehicle.wheelbase_m, max_offset_m(self.setup.vehicle)
        # It ends just before the last frame, so that a car which gets there has finished.
        spacing_m = wheelbase_m / POINTS_PER_WHEELBASE
        even_m = np.arange(0, self.along_m[-1] - spacing_m, spacing_m)
        xy_m = np.column_stack([np.interp(even_m, self.along_m, a) for a in line_poses.T[:2]])
        super().__init__(xy_m, limit_m, limit_m, dataset.name(self.rows))

    def lane(self, left_m: float) -> Road:
        """The recorded line is the line to follow, whichever lane it was."""
        return self

    def offset_of(self, index: int, state: State, poses: np.ndarray) -> tuple[float, float]:
        """How far a car is to the left of `poses[index]`, and how far it is turned left."""
        x_m, y_m, heading_rad = poses[index].tolist()
        left_m = (state.y_m - y_m) * math.cos(heading_rad)
        left_m -= (state.x_m - x_m) * math.sin(heading_rad)
        return left_m, math.remainder(state.heading_rad - heading_rad, math.tau)

    def recorded(self, index: int) -> Sample:
        with self._chunks[index].open("rb", buffering=0) as file:
            return read_sample(file, int(self._offsets[index]))

    def frames(self, index: int, state: State, size_px: tuple[int, int] | None = None) -> Frames:
        """A frame as a car beside the recorded one sees it; at its own size, or at `size_px`."""
        recorded = self.recorded(index).frames
        left_m, turn_rad = self.offset_of(index, state, self.poses)
        if abs(left_m) + abs(turn_rad) < 1e-9:
            return recorded
        try:
            views = decoded_views(recorded, size_px or jpeg.decode(recorded.centre).shape[:2])
        except jpeg.BrokenImage:
            return recorded  # whoever decodes it finds that out too
        pictures, seen = dict(zip(Frames._fields, views, strict=True)), {}
        for camera in self.cameras(index):
            picture, moved = pictures[camera.name][None], np.empty_like(views[1])
            warp.warp_pictures(
                picture, warp.between(camera, warp.moved(camera, left_m, turn_rad)), moved[None]
            )
            seen[camera.name] = jpeg.encode(moved, QUALITY)
        return Frames(**seen)

    def cameras(self, index: int) -> list[Camera]:
        """As they were mounted for that frame."""
        return mounted_cameras(self.setup, self._mounts[index])


def recorded_roads(dataset: Dataset, chosen: np.ndarray) -> list[RecordedRoad]:
    """The stretches that can be replayed among the rows of the mask `chosen`."""
    geometry, roads = read_geometry(dataset), []
    for run in geometry.runs:
        wheelbase_m = run.setup.vehicle.wheelbase_m
        line_poses = _line_poses(run, geometry.lines_ahead_m[run.rows])
        # Standstills are left out, with their time: waiting at a light must not count as driving.
        moving = run.speed_mps > STANDSTILL_WHEELBASES_PER_S * wheelbase_m
        time_s = np.r_[0.0, (np.diff(run.time_s) * moving[1:]).cumsum()]
        stretch = np.cumsum(~chosen[run.rows])
        places = np.flatnonzero(moving & chosen[run.rows])
        for whole in np.split(places, np.flatnonzero(np.diff(stretch[places])) + 1):
            for part in np.array_split(whole, 1 + len(whole) // (MAX_FRAMES + 1)):
                if len(part) < 2 or np.ptp(time_s[part]) < MIN_DURATION_S:
                    continue
                if distances_m(line_poses[part])[-1] > MIN_WHEELBASES * wheelbase_m:
                    times_s = time_s[part] - time_s[part[0]]
                    kept = (run.rows[part], times_s, run.speed_mps[part], run.poses[part])
                    roads.append(
                        RecordedRoad(dataset, DrivenRun(*kept, run.setup), line_poses[part])
                    )
    return roads


def _line_poses(run: DrivenRun, lines_m: np.ndarray) -> np.ndarray:
    """The car's own poses, unless each frame says where an expert's line was."""
    beside, second, third = (lines_m[:, :3].astype(float) @ (1, 1j)).T
    if not np.isfinite(third).all():
        return run.poses
    x_m, y_m, heading_rad = run.poses.T
    places_m = x_m + 1j * y_m + beside * np.exp(1j * heading_rad)
    turn_rad = np.angle(4 * second - 3 * beside - third)  # of a parabola through the three
    return np.c_[places_m.real, places_m.imag, heading_rad + turn_rad]

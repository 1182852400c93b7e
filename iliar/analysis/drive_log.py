"""Everything that happened on one drive, as arrays."""

import math
import zipfile
import zlib
from array import array
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.lib.recfunctions import append_fields

from iliar import files
from iliar.errors import UserError
from iliar.road.path import Road
from iliar.sim.loop import Step
from iliar.vehicle.messages import Command, Measurements, State, Telemetry, no_path

COLUMNS = (
    "time_s",
    *State._fields,
    *Command._fields,  # as sent to the car
    "progress_m",
    "cte_m",
    "departed",
    "fallback",
    "controller_s",
    "confidence",
    "blind",  # the controller is stopping the car because it cannot see
)
# What drives that were saved without these columns are read with.
LATER_COLUMNS = {"confidence": math.nan, "blind": 0.0}
STEP_TYPE = np.dtype([(name, float) for name in COLUMNS])
PREDICTED_POINTS = 6
NO_PREDICTION = np.full((PREDICTED_POINTS, 2), math.nan)
LIMIT_MB = 2048


@dataclass(frozen=True)
class DriveLog:
    road: Road
    steps: np.ndarray  # a structured array with COLUMNS
    finished: bool
    # (steps, PREDICTED_POINTS, 2), from the car's position; NaN where there was none.
    predictions_m: np.ndarray = field(default_factory=lambda: np.empty((0, PREDICTED_POINTS, 2)))

    def __getitem__(self, column: str) -> np.ndarray:
        return self.steps[column]

    def measurements(self) -> np.ndarray:
        """(steps, 6), in the order of `Measurements`."""
        cte_rate_mps = np.r_[math.nan, np.diff(self["cte_m"]) / np.diff(self["time_s"])]
        return np.column_stack([*(self[name] for name in Measurements._fields[:5]), cte_rate_mps])

    def predicted_xy_m(self, index: int) -> np.ndarray:
        if not len(self.predictions_m) or np.isnan(self.predictions_m[index]).any():
            return no_path()
        return self.predictions_m[index] + np.array([self["x_m"][index], self["y_m"][index]])

    def telemetry(self) -> Iterator[tuple[float, Telemetry]]:
        """Each step's time, and what a dashboard would have been sent."""
        for index, (step, values) in enumerate(zip(self.steps, self.measurements(), strict=True)):
            pose = (step["x_m"], step["y_m"], step["heading_rad"])
            telemetry = Telemetry(
                Measurements(*values), *pose, self.predicted_xy_m(index), step["confidence"]
            )
            yield float(step["time_s"]), telemetry

    def save(self, path: Path) -> None:
        points = self.road.points
        with files.atomic_path(path) as partial, partial.open("wb") as file:
            np.savez(
                file,
                steps=self.steps,
                finished=self.finished,
                road_name=self.road.name,
                road=np.c_[self.road.xy_m, points.left_width_m, points.right_width_m],
                predictions_m=self.predictions_m,
            )

    @classmethod
    def load(cls, path: Path) -> "DriveLog":
        try:
            with zipfile.ZipFile(path) as archive:
                if sum(member.file_size for member in archive.infolist()) > LIMIT_MB * 2**20:
                    raise ValueError(f"it is over the limit of {LIMIT_MB} MB")
            with np.load(path, allow_pickle=False) as stored:
                steps, table, predictions_m = (
                    stored[k] for k in ("steps", "road", "predictions_m")
                )
                if steps.dtype.names == COLUMNS[: -len(LATER_COLUMNS)]:
                    added = [np.full(steps.shape, value) for value in LATER_COLUMNS.values()]
                    steps = append_fields(steps, list(LATER_COLUMNS), added, usemask=False)
                _check(steps, table, predictions_m)
                road = Road(table[:, :2], table[:, 2], table[:, 3], str(stored["road_name"]))
                return cls(road, steps, bool(stored["finished"]), predictions_m)
        except (zipfile.BadZipFile, zlib.error, KeyError, ValueError, MemoryError) as error:
            raise UserError(
                f"{path} is not a saved drive ({str(error).strip(chr(39))}); give a file from the "
                "drives/ folder that `iliar evaluate` or `iliar drive` wrote."
            ) from error


def _check(steps: np.ndarray, road: np.ndarray, predictions_m: np.ndarray) -> None:
    if steps.dtype != STEP_TYPE or steps.ndim != 1 or not len(steps):
        raise ValueError("it has no steps with the right columns")
    if not (np.isfinite(steps["time_s"]).all() and (np.diff(steps["time_s"]) > 0).all()):
        raise ValueError("its times do not rise")
    shaped = road.dtype == float and road.shape[1:] == (4,) and len(road) > 1
    if not (shaped and np.isfinite(road).all() and np.diff(road[:, :2], axis=0).any(axis=1).all()):
        raise ValueError("its road is damaged")
    fitting = [(count, PREDICTED_POINTS, 2) for count in (0, len(steps))]
    if predictions_m.dtype.kind != "f" or predictions_m.shape not in fitting:
        raise ValueError("its predictions do not match its steps")


def load_drives(path: Path) -> list[DriveLog]:
    """From one saved drive, or from a folder of results."""
    if not path.exists():
        raise UserError(f"There is no saved drive at {path}; `iliar evaluate` writes some.")
    if not path.is_dir():
        return [DriveLog.load(path)]
    found = sorted(path.glob("drives/*.npz")) or sorted(path.glob("*.npz"))
    if not found:
        raise UserError(f"{path} holds no saved drive; give the out= folder of `iliar evaluate`.")
    return [DriveLog.load(file) for file in found]


class DriveLogger:
    def __init__(self, road: Road) -> None:
        self._road = road
        self._values = array("d")
        self._predictions = array("d")

    def add(self, step: Step) -> None:
        flags = (step.departed, step.label.fallback)
        self._values.extend((step.time_s, *step.state, *step.sent, *step.projection[:2], *flags))
        self._values.extend(
            (step.controller_s, step.label.confidence, bool(step.label.stop_reason))
        )
        path_m, thinned_m = step.label.predicted_xy_m, NO_PREDICTION
        if len(path_m):
            kept = np.arange(PREDICTED_POINTS) * (len(path_m) - 1) // (PREDICTED_POINTS - 1)
            thinned_m = np.subtract(np.asarray(path_m)[kept], step.state[:2], dtype=float)
        self._predictions.frombytes(thinned_m.tobytes())

    def finish(self, finished: bool) -> DriveLog:
        predictions_m = np.array(self._predictions, np.float32).reshape(-1, PREDICTED_POINTS, 2)
        return DriveLog(self._road, np.array(self._values).view(STEP_TYPE), finished, predictions_m)

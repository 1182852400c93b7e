"""Everything that happened on one drive, as arrays."""

from array import array
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from iliar import files
from iliar.road.path import Road
from iliar.sim.loop import Step
from iliar.vehicle.messages import Command, State

COLUMNS = (
    "time_s",
    *State._fields,
    *Command._fields,  # as sent to the car
    "progress_m",
    "cte_m",
    "departed",
    "fallback",
    "controller_s",
)


@dataclass(frozen=True)
class DriveLog:
    road: Road
    steps: np.ndarray  # a structured array with COLUMNS
    finished: bool

    def __getitem__(self, column: str) -> np.ndarray:
        return self.steps[column]

    def save(self, path: Path) -> None:
        points = self.road.points
        with files.atomic_path(path) as partial, partial.open("wb") as file:
            np.savez(
                file,
                steps=self.steps,
                finished=self.finished,
                road_name=self.road.name,
                road=np.c_[self.road.xy_m, points.left_width_m, points.right_width_m],
            )

    @classmethod
    def load(cls, path: Path) -> "DriveLog":
        with np.load(path, allow_pickle=False) as stored:
            table = stored["road"]
            road = Road(table[:, :2], table[:, 2], table[:, 3], str(stored["road_name"]))
            return cls(road, stored["steps"], bool(stored["finished"]))


class DriveLogger:
    def __init__(self, road: Road) -> None:
        self._road = road
        self._values = array("d")

    def add(self, step: Step) -> None:
        flags = (step.departed, step.label.fallback)
        self._values.extend(
            (step.time_s, *step.state, *step.sent, *step.projection[:2], *flags, step.controller_s)
        )

    def finish(self, finished: bool) -> DriveLog:
        steps = np.array(self._values).view([(name, float) for name in COLUMNS])
        return DriveLog(self._road, steps, finished)

"""The one interface of the experts, the person and the network."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from typing import Annotated, ClassVar, NamedTuple

import numpy as np
from pydantic import Field

from iliar.camera.rig import Frames, Rig
from iliar.car_setup import CarSetup
from iliar.errors import UserError
from iliar.road.path import Road
from iliar.settings import Positive, Settings
from iliar.vehicle.messages import Command, State, no_path
from iliar.vehicle.parameters import Vehicle


class Driving(Settings):
    """How every controller is asked to drive."""

    rate_hz: Annotated[float, Field(ge=5, le=200)]
    cruise_mps: Annotated[float, Field(gt=0, le=100)]
    max_lateral_mps2: Positive
    max_acceleration_mps2: Positive
    max_braking_mps2: Positive
    lane_offset_m: Annotated[float, Field(ge=-50, le=50)] = 0.0

    @property
    def period_s(self) -> float:
        return 1 / self.rate_hz


@dataclass(frozen=True)
class Task:
    vehicle: Vehicle
    driving: Driving
    known_road: Road | None = None
    camera: Rig | None = None  # as its owner believes it to be mounted; None if unknown

    @property
    def road(self) -> Road:
        """With the line to follow as its centre line."""
        if self.known_road is None:
            raise UserError("This controller gets no road; set uses_road = True on its class.")
        return self.known_road.lane(self.driving.lane_offset_m)

    def with_camera(self, camera: Rig) -> "Task":
        return replace(self, camera=camera)

    @property
    def setup(self) -> CarSetup:
        assert self.camera is not None
        return CarSetup(
            vehicle=self.vehicle,
            camera=self.camera,
            rate_hz=self.driving.rate_hz,
            lane_offset_m=self.driving.lane_offset_m,
        )


class Observation(NamedTuple):
    time_s: float
    speed_mps: float  # NaN if the car does not report it
    state: State | None = None  # for controllers that use the road
    frames: Frames | None = None  # for controllers that use the cameras
    sent_instead: Command | None = None  # if someone else's command replaced the last one


@dataclass(frozen=True)
class Decision:
    command: Command
    # In the world's frame, or in the car's if the controller is not given the road.
    predicted_xy_m: np.ndarray = field(default_factory=no_path)
    fallback: bool = False  # the controller failed this step and improvised
    confidence: float = math.nan  # from 0 to 1, that it sees the road
    stop_reason: str = ""  # why it is braking to a standstill, if it cannot see

    def in_world_frame(self, state: State) -> "Decision":
        """From the car's frame, with the car at `state`."""
        if not len(self.predicted_xy_m):
            return self
        points_m = state.to_world_frame(np.asarray(self.predicted_xy_m) @ (1, 1j))
        return replace(self, predicted_xy_m=points_m.view(float).reshape(-1, 2))


class Controller(ABC):
    """Subclasses take the task first, then their config keys as keyword arguments."""

    uses_road: ClassVar[bool] = True
    uses_cameras: ClassVar[bool] = False
    keeps_to_line = True  # of `task.road`, which can then serve as a recording's path label

    def __init__(self, task: Task) -> None:
        self.task = task

    @abstractmethod
    def step(self, observation: Observation) -> Decision: ...

    def differences(self) -> list[str]:
        """How this car differs from the one that the controller was trained for."""
        return []

    def reset(self) -> None:  # noqa: B027 - a controller without memory needs none
        """Forget the past: the car was put somewhere else, or time jumped."""

    def close(self) -> None:  # noqa: B027
        """Release windows, devices and the like."""

"""The one interface of the experts, the person and the network."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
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
    predicted_xy_m: np.ndarray = field(default_factory=no_path)
    fallback: bool = False  # the controller failed this step and improvised


class Controller(ABC):
    """Subclasses take the task first, then their config keys as keyword arguments."""

    uses_road: ClassVar[bool] = True
    uses_cameras: ClassVar[bool] = False

    def __init__(self, task: Task) -> None:
        self.task = task

    @abstractmethod
    def step(self, observation: Observation) -> Decision: ...

    def reset(self) -> None:  # noqa: B027 - a controller without memory needs none
        """Forget the past: the car was put somewhere else, or time jumped."""

    def close(self) -> None:  # noqa: B027
        """Release windows, devices and the like."""

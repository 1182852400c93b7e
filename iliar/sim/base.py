"""What every simulator offers."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from iliar.camera.rig import Frames, Rig
from iliar.errors import UserError
from iliar.road.path import Projection, Road
from iliar.sim.scene import Scene
from iliar.vehicle.messages import Command, State
from iliar.vehicle.parameters import Vehicle


@dataclass(frozen=True)
class World:
    road: Road
    vehicle: Vehicle
    rig: Rig
    scene: Scene
    seed: int  # places the scenery

    def on_centre_line(
        self, progress_m: float, speed_mps: float = 0.0, lane_offset_m: float = 0.0
    ) -> State:
        point = self.road.lane(lane_offset_m).sample(progress_m)
        return State(float(point.x_m), float(point.y_m), float(point.heading_rad), speed_mps)


class Simulator(ABC):
    """Runs in lockstep. Subclasses take the world first, then their config keys as keywords.

    The car starts at rest on the start line.
    """

    def __init__(self, world: World) -> None:
        self.world = world

    @classmethod  # noqa: B027 - most simulators can always run
    def check(cls, vehicle: Vehicle, scene: Scene) -> None:
        """Raise a `UserError` if it cannot do what is asked. Commands ask before they write."""

    @property
    @abstractmethod
    def time_s(self) -> float: ...

    @property
    @abstractmethod
    def state(self) -> State: ...

    @abstractmethod
    def frames(self) -> Frames:
        """What the cameras see now."""

    @abstractmethod
    def place(self, state: State) -> None:
        """Put the car there at that speed, with straight wheels and no command in flight."""

    @abstractmethod
    def step(self, command: Command | None, duration_s: float) -> None:
        """Send a command, or nothing, then let time pass."""

    def has_departed(self, centre: Projection) -> bool:
        """`centre` is where the middle of the car is on the road."""
        return centre.margin_m < 0

    def put_back(self, state: State) -> None:
        """After a departure. `state` is on the line to follow."""
        self.place(state)

    @property
    def sent_instead(self) -> Command | None:
        """If the simulator has its own driver, what that sent in place of the last command."""
        return None

    @property
    def has_ended(self) -> bool:
        """Whether it can show no further step, as at the end of a recording."""
        return False

    def turn_cameras(self, turns_rad: Sequence[float]) -> None:
        """From now on, each camera points that much further left than it was mounted."""
        raise UserError("This simulator cannot turn its cameras; use sim=builtin.")

    def redecorate(self, world: World) -> None:  # noqa: B027
        """Show another scene and rig on the same road from now on, if that is cheap to do."""

    def close(self) -> None:  # noqa: B027 - only a simulator with a server needs it
        """Stop whatever the simulator started."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

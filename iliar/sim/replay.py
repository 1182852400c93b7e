"""A recording as a simulator: the car steers for itself, at the speed that was recorded.

It is always beside the recorded car, and sees that car's frame warped to its own pose.
"""

import copy
import math

import numpy as np

from iliar.camera.rig import Frames
from iliar.errors import UserError
from iliar.recording.hindsight import at_recorded_speed
from iliar.road.path import Projection
from iliar.settings import UserPath
from iliar.sim.base import Simulator, World
from iliar.sim.recorded_road import RecordedRoad, max_offset_m
from iliar.vehicle.car import Car
from iliar.vehicle.messages import Command, State

# The recorded driver keeps the wheel for the car's latency and this much more. Straight wheels in
# mid-corner would throw any controller off the line.
HANDOVER_S = 0.3


class ReplaySimulator(Simulator):
    def __init__(
        self, world: World, *, root: UserPath | list[UserPath], exclude: list[str]
    ) -> None:
        """The workflow has read `world.road` from the recordings in `root`, less `exclude`."""
        super().__init__(world)
        if not isinstance(world.road, RecordedRoad):
            raise UserError(
                f"sim=replay drives the recordings in data.root={root}, and only `iliar score`, "
                "`evaluate` and `drive` can use it; choose sim=builtin."
            )
        self.road, self.index = world.road, 0  # of the frame that it shows
        self.size_px: tuple[int, int] | None = None  # of warped frames; None is as recorded
        self._vehicle = at_recorded_speed(
            self.road.setup.model_copy(update={"vehicle": world.vehicle})
        )
        self.max_offset_m = max_offset_m(self._vehicle)
        self._sent: Command | None = None
        self._frames: Frames | None = None
        self.put_back(State())

    @property
    def time_s(self) -> float:
        return float(self.road.time_s[self.index])

    @property
    def state(self) -> State:
        return self._car.state

    @property
    def has_ended(self) -> bool:
        return self.index == len(self.road.time_s) - 1

    @property
    def sent_instead(self) -> Command | None:
        """The recorded driver always works the pedals."""
        return self._sent

    @property
    def is_handing_over(self) -> bool:
        return self.time_s < self._handover_s

    @property
    def offset_m(self) -> float:
        """Of the rear axle from the recorded line, positive to the left."""
        return self.road.offset_of(self.index, self.state, self.road.line_poses)[0]

    def with_max_offset(self, offset_m: float) -> "ReplaySimulator":
        """A copy that goes on from here by itself, and lets its car stray so far."""
        other = copy.copy(self)
        other._car, other.max_offset_m = copy.deepcopy(self._car), offset_m
        return other

    def frames(self) -> Frames:
        if self._frames is None:
            self._frames = self.road.frames(self.index, self.state, self.size_px)
        return self._frames

    def has_departed(self, centre: Projection) -> bool:
        return abs(self.offset_m) > self.max_offset_m

    def place(self, state: State) -> None:
        """Only its distance from the line and its heading count."""
        self._car, self._handover_s = Car(self._vehicle, state, self.time_s), -math.inf
        self._move_beside_line(*self.road.offset_of(self.index, state, self.road.line_poses))

    def put_back(self, state: State) -> None:
        self._car, self._sent = Car(self._vehicle, State(), self.time_s), None
        self._handover_s = self.time_s + self._vehicle.latency_s + HANDOVER_S
        self._move_beside_line(0.0, 0.0)

    def step(self, command: Command | None, duration_s: float) -> None:
        """To the frame that is nearest to that time, and at least to the next one."""
        if self.has_ended:
            return
        road, before, on_line = self.road, self.index, self.is_handing_over
        times_s, wanted_s = road.time_s, self.time_s + duration_s
        after = min(int(times_s.searchsorted(wanted_s)), len(times_s) - 1)
        after -= wanted_s - times_s[after - 1] < times_s[after] - wanted_s
        self.index = max(int(after), before + 1)
        elapsed_s = float(times_s[self.index] - times_s[before])
        was_mps, now_mps = road.speed_mps[[before, self.index]].tolist()
        if on_line:
            command = Command(self._line_steering_rad(times_s[before] + self._vehicle.latency_s))
        self._car.state = self.state._replace(speed_mps=(was_mps + now_mps) / 2)
        self._car.step(command and Command(command.steering_rad), elapsed_s)
        self._sent = command and self.world.vehicle.command(
            command.steering_rad, (now_mps - was_mps) / elapsed_s, now_mps
        )
        offset = road.offset_of(self.index, self.state, road.line_poses)
        self._move_beside_line(*((0.0, 0.0) if on_line else offset))

    def _move_beside_line(self, left_m: float, turn_rad: float) -> None:
        x_m, y_m, heading_rad = self.road.line_poses[self.index].tolist()
        self._car.state = self.state._replace(
            x_m=x_m - left_m * math.sin(heading_rad),
            y_m=y_m + left_m * math.cos(heading_rad),
            heading_rad=heading_rad + turn_rad,
            speed_mps=float(self.road.speed_mps[self.index]),
        )
        self._frames = None

    def _line_steering_rad(self, time_s: float) -> float:
        """What holds the line's curvature at that time."""
        road, wheelbase_m = self.road, self._vehicle.wheelbase_m
        along_m = np.interp(time_s, road.time_s, road.along_m) + np.array([0, wheelbase_m / 2])
        first_rad, second_rad = np.interp(along_m, road.along_m, road.line_poses[:, 2])
        return self._vehicle.to_steering_rad(math.atan(2 * (second_rad - first_rad)))

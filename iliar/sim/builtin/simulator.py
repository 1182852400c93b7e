"""The vehicle model and the renderer behind the simulator interface."""

import math
from functools import cached_property
from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from iliar.camera import jpeg
from iliar.camera.rig import Frames
from iliar.sim.base import Simulator, World
from iliar.vehicle import dynamics
from iliar.vehicle.actuators import Actuators
from iliar.vehicle.messages import Command, State

if TYPE_CHECKING:
    from iliar.sim.builtin.renderer import Renderer


class BuiltinSimulator(Simulator):
    def __init__(self, world: World, *, step_s: Annotated[float, Field(ge=1e-4, le=0.02)]) -> None:
        super().__init__(world)
        self._step_s = step_s
        self._time_s = 0.0
        self._frames: Frames | None = None
        self.place(world.on_centre_line(0.0))

    @property
    def time_s(self) -> float:
        return self._time_s

    @property
    def state(self) -> State:
        return self._state

    @cached_property
    def _renderer(self) -> "Renderer":
        # Numba takes a moment to load, and an expert's laps need no pictures.
        from iliar.sim.builtin.renderer import Renderer

        return Renderer(self.world)

    def frames(self) -> Frames:
        if self._frames is None:
            images = self._renderer.render(self._state)
            quality = self.world.rig.jpeg_quality
            self._frames = Frames(*(jpeg.encode(image, quality) for image in images))
        return self._frames

    def place(self, state: State) -> None:
        self._state = state
        self._actuators = Actuators(self.world.vehicle)
        self._frames = None

    def step(self, command: Command | None, duration_s: float) -> None:
        if command is not None:
            self._actuators.send(command, self._time_s)
        count = max(1, math.ceil(duration_s / self._step_s - 1e-9))
        step_s = duration_s / count
        for index in range(count):
            acting = self._actuators.advance(self._time_s + index * step_s, step_s)
            self._state = dynamics.advance(self.world.vehicle, self._state, acting, step_s)
        self._time_s = round(self._time_s + duration_s, 9)
        self._frames = None

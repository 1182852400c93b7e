"""The vehicle model and the renderer behind the simulator interface."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from iliar.camera import jpeg
from iliar.camera.rig import Frames
from iliar.sim.base import Simulator, World
from iliar.vehicle.car import Car
from iliar.vehicle.messages import Command, State

if TYPE_CHECKING:
    from iliar.sim.builtin.renderer import Renderer


class BuiltinSimulator(Simulator):
    def __init__(self, world: World, *, step_s: Annotated[float, Field(ge=1e-4, le=0.02)]) -> None:
        super().__init__(world)
        self._step_s = step_s
        self._frames: Frames | None = None
        self._turns_rad: Sequence[float] = ()
        self._car = Car(world.vehicle, world.on_centre_line(0.0), step_s=step_s)

    @property
    def time_s(self) -> float:
        return self._car.time_s

    @property
    def state(self) -> State:
        return self._car.state

    @cached_property
    def _renderer(self) -> "Renderer":
        # Numba takes a moment to load, and an expert's laps need no pictures.
        from iliar.sim.builtin.renderer import Renderer

        return Renderer(self.world)

    def frames(self) -> Frames:
        if self._frames is None:
            images = self._renderer.render(self.state, self._turns_rad)
            rig = self.world.rig
            encoded = (jpeg.encode(image, rig.jpeg_quality) for image in images)
            self._frames = Frames(**dict(zip(rig.names, encoded, strict=True)))
        return self._frames

    def turn_cameras(self, turns_rad: Sequence[float]) -> None:
        if turns_rad != self._turns_rad:
            self._turns_rad, self._frames = turns_rad, None

    def redecorate(self, world: World) -> None:
        self.world, self._frames = world, None
        vars(self).pop("_renderer", None)

    def place(self, state: State) -> None:
        self._car = Car(self.world.vehicle, state, self.time_s, self._step_s)
        self._frames = None

    def step(self, command: Command | None, duration_s: float) -> None:
        self._car.step(command, duration_s)
        self._frames = None

"""Things that go wrong on a real car, done to any simulator on purpose."""

import math
from dataclasses import replace
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from iliar.camera import jpeg
from iliar.camera.rig import Frames
from iliar.road.path import Projection
from iliar.settings import FractionBelowOne, NonNegative, Positive
from iliar.sim.base import Simulator, World
from iliar.sim.failing_cameras import CameraStress, FailingCameras
from iliar.vehicle.messages import Command, State


class Stress(CameraStress):
    extra_delay_s: Annotated[float, Field(ge=0, le=5)]
    dropped_frame_share: FractionBelowOne
    kick_rad: NonNegative
    kick_s: Positive
    kick_every_s: Positive
    blocked_camera: Literal["left", "right"] | None

    def delayed(self, world: World) -> World:
        """The world with a car that is slower to answer than its controller believes."""
        latency_s = world.vehicle.latency_s + self.extra_delay_s
        return replace(world, vehicle=world.vehicle.model_copy(update={"latency_s": latency_s}))


class StressedSimulator(Simulator):
    def __init__(self, inner: Simulator, stress: Stress, seed: int) -> None:
        super().__init__(inner.world)
        self._inner, self._stress = inner, stress
        self._rng = np.random.default_rng(seed)
        self._shown: Frames | None = None
        self._cameras = FailingCameras(inner, stress, seed)
        self._is_due = True
        rig = inner.world.rig
        self._black = jpeg.encode(np.zeros((rig.height_px, rig.width_px, 3), np.uint8), 90)

    @property
    def time_s(self) -> float:
        return self._inner.time_s

    @property
    def state(self) -> State:
        return self._inner.state

    def frames(self) -> Frames:
        """A dropped frame leaves the one before it."""
        if self._shown is None or self._is_due:
            self._shown, self._is_due = self._cameras.frames(), False
        blocked = self._stress.blocked_camera
        return self._shown._replace(**{blocked: self._black}) if blocked else self._shown

    def place(self, state: State) -> None:
        self._inner.place(state)
        self._shown = None

    def put_back(self, state: State) -> None:
        self._inner.put_back(state)
        self._shown = None

    def has_departed(self, centre: Projection) -> bool:
        return self._inner.has_departed(centre)

    @property
    def sent_instead(self) -> Command | None:
        return self._inner.sent_instead

    @property
    def has_ended(self) -> bool:
        return self._inner.has_ended

    def step(self, command: Command | None, duration_s: float) -> None:
        stress = self._stress
        kicks, since_s = divmod(self.time_s + 1e-9, stress.kick_every_s)
        if command is not None and kicks and since_s < stress.kick_s:
            kick_rad = math.copysign(stress.kick_rad, kicks % 2 - 0.5)
            command = command._replace(steering_rad=command.steering_rad + kick_rad)
        speed_mps = self.state.speed_mps
        self._inner.step(command, duration_s)
        if stress.shake:
            self._cameras.lean(speed_mps, duration_s)
        self._is_due = self._rng.random() >= stress.dropped_frame_share

    def close(self) -> None:
        self._inner.close()

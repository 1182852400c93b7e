"""Gazebo behind the simulator interface."""

import json
import os
import shutil
import tempfile
from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import Field

from iliar.camera import jpeg
from iliar.camera.rig import Frames
from iliar.errors import UserError
from iliar.road.path import wrap_angle
from iliar.sim.base import Simulator, World
from iliar.sim.gazebo import car, plugins
from iliar.sim.gazebo import world as sdf_world
from iliar.sim.gazebo.server import Server, find_gazebo
from iliar.vehicle.actuators import Actuators
from iliar.vehicle.messages import Command, State

# Torques follow the speed, which is read again after this long at most.
LONGEST_REQUEST_S = 0.05


class GazeboSimulator(Simulator):
    def __init__(
        self,
        world: World,
        *,
        step_s: Annotated[float, Field(ge=1e-4, le=0.01)],
        supersampling: Annotated[int, Field(ge=1, le=4)],
        gui: bool,
        spawn_car: bool,
        partition: Annotated[str, Field(pattern=r"^[\w-]{1,64}$")] | None,
    ) -> None:
        super().__init__(world)
        prefix = find_gazebo()
        if gui and not os.environ.get("DISPLAY"):
            raise UserError("Gazebo's window needs a display; set DISPLAY, or sim.gui=false.")
        self._step_s, self._has_car = step_s, spawn_car
        self._time_s, self._steps = 0.0, 0
        self._frames: Frames | None = None
        self._wheels = car.wheels(world.vehicle)
        # In software, a larger picture scaled down costs a third of what multisampling does.
        size = {key: supersampling * getattr(world.rig, key) for key in ("width_px", "height_px")}
        self._fine_rig = world.rig.model_copy(update=size)
        start = world.on_centre_line(0.0)
        self._origin_m = sdf_world.origin_m(world.road)
        shared = gui or partition is not None
        extras = [plugins.systems(step_s, shared)]
        if spawn_car:
            model = car.car_model(world.vehicle, self._fine_rig, _moved(start, -self._origin_m))
            extras.append(model)
        if gui:
            extras.append(plugins.window(world.vehicle, _moved(start, -self._origin_m), spawn_car))
        path = Path(tempfile.mkdtemp(prefix="iliar-gazebo-"), "world.sdf")
        try:
            sdf_world.write_world(world, path, extras)
            self._server = Server(prefix, path, partition, gui)
        except BaseException:
            shutil.rmtree(path.parent)
            raise
        try:
            self._server.ask(
                {
                    "world": sdf_world.NAME,
                    "step_s": step_s,
                    "car": car.NAME if spawn_car else None,
                    "wheel_radius_m": world.vehicle.wheel_radius_m,
                    "wheels": self._wheels,
                    "cameras": Frames._fields,
                }
            )
            if spawn_car:
                self.place(start)
        except BaseException:
            self.close()
            raise

    @property
    def time_s(self) -> float:
        return self._time_s

    @property
    def state(self) -> State:
        self._need_car()
        return self._state

    def frames(self) -> Frames:
        self._need_car()
        if self._frames is None:
            rig, fine = self.world.rig, self._fine_rig
            pixels = np.frombuffer(self._server.ask(["frames", None]), np.uint8)
            large = pixels.reshape(3, fine.height_px, fine.width_px, 3)
            images = (jpeg.resize(image, (rig.height_px, rig.width_px)) for image in large)
            self._frames = Frames(*(jpeg.encode(image, rig.jpeg_quality) for image in images))
        return self._frames

    def place(self, state: State) -> None:
        self._need_car()
        self._state = state
        self._actuators = Actuators(self.world.vehicle)
        self._move("place", _moved(state, -self._origin_m))

    def step(self, command: Command | None, duration_s: float) -> None:
        if command is not None and self._has_car:
            self._actuators.send(command, self._steps * self._step_s)
        self._time_s = round(self._time_s + duration_s, 9)
        # The physics takes whole steps, and stays within half of one of the clock.
        last = round(self._time_s / self._step_s)
        while self._steps < last:
            stop = min(last, self._steps + round(LONGEST_REQUEST_S / self._step_s))
            if self._has_car:
                self._move("drive", [self._acting(step) for step in range(self._steps, stop)])
            else:
                self._server.ask(["idle", stop - self._steps])
            self._steps = stop

    def close(self) -> None:
        self._server.stop()

    def _acting(self, step: int) -> tuple[list[float], float, float, float]:
        """The steered wheels' angles, each wheel's two torques, and the air's drag."""
        vehicle, speed_mps = self.world.vehicle, self._state.speed_mps
        acting = self._actuators.advance(step * self._step_s, self._step_s)
        curvature_per_m = vehicle.curvature_per_m(acting.steering_rad)
        angles_rad = [wheel.angle_rad(curvature_per_m) for wheel in self._wheels if wheel.steered]
        drive_nm, resist_nm = vehicle.wheel_torques_nm(acting, speed_mps)
        drag_n = vehicle.air_drag_kg_per_m * speed_mps * abs(speed_mps)
        return angles_rad, drive_nm / 4, resist_nm / 4, drag_n

    def _move(self, verb: str, argument: object) -> None:
        state = _moved(State(*json.loads(self._server.ask([verb, argument]))), self._origin_m)
        # Gazebo wraps the heading; here it keeps counting.
        turn_rad = wrap_angle(state.heading_rad - self._state.heading_rad)
        self._state = state._replace(heading_rad=self._state.heading_rad + turn_rad)
        self._frames = None

    def _need_car(self) -> None:
        if not self._has_car:
            raise UserError("There is no car to drive; remove sim.spawn_car=false.")


def _moved(state: State, by_m: np.ndarray) -> State:
    return state._replace(x_m=state.x_m + float(by_m[0]), y_m=state.y_m + float(by_m[1]))

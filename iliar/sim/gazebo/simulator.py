"""Gazebo behind the simulator interface."""

import json
import os
from functools import partial
from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import Field

from iliar.camera import jpeg
from iliar.camera.rig import Frames, Rig
from iliar.errors import UserError
from iliar.road.bundled import CORNERS_M
from iliar.road.path import Road, wrap_angle
from iliar.settings import UserPath
from iliar.sim.base import Simulator, World
from iliar.sim.gazebo import car, plugins
from iliar.sim.gazebo.given_world import write_given_world
from iliar.sim.gazebo.sdf import CAR_NAME, WORLD_NAME
from iliar.sim.gazebo.server import Server, find_gazebo, installed_systems
from iliar.sim.gazebo.world import origin_m, write_world
from iliar.sim.scene import Scene
from iliar.vehicle.actuators import Actuators
from iliar.vehicle.messages import Command, State
from iliar.vehicle.parameters import Vehicle

# Torques follow the speed, which is read again after this long at most.
LONGEST_REQUEST_S = 0.05
MAX_PICTURE_PX = 8192


class GazeboSimulator(Simulator):
    def __init__(
        self,
        given: World,
        *,
        step_s: Annotated[float, Field(ge=1e-4, le=0.01)],
        supersampling: Annotated[int, Field(ge=1, le=4)],
        gui: bool,
        spawn_car: bool,
        partition: Annotated[str, Field(pattern=r"^[\w-]{1,64}$")] | None,
        world: UserPath | None = None,
    ) -> None:
        """`world` is someone else's SDF file to drive in, in place of the scene that is `given`."""
        super().__init__(given)
        vehicle = given.vehicle
        car.check(vehicle)
        if gui and not os.environ.get("DISPLAY"):
            raise UserError("Gazebo's window needs a display; set DISPLAY, or sim.gui=false.")
        self._step_s, self._has_car = step_s, spawn_car
        self._time_s, self._steps = 0.0, 0
        self._frames: Frames | None = None
        self._wheels = car.wheels(vehicle)
        self._fine_rig = _enlarged(given.rig, supersampling)
        self._origin_m, write = origin_m(given.road), partial(write_world, given)
        if world is not None:
            _check_circuit(given.road, world)
            self._origin_m = np.zeros(2)
            write = partial(write_given_world, world.resolve(), installed_systems())

        start = _moved(given.on_centre_line(0.0), -self._origin_m)
        extras = [plugins.systems(step_s, shared=gui or partition is not None)]
        if spawn_car:
            extras.append(car.car_model(vehicle, self._fine_rig, start))
        if gui:
            extras.append(plugins.window(vehicle, start, follow_car=spawn_car))
        self._server = Server(partial(write, extras=extras), partition, gui)
        try:
            self._server.ask(self._setup())
            if spawn_car:
                self.place(given.on_centre_line(0.0))
        except BaseException:
            self.close()
            raise

    @classmethod
    def check(cls, vehicle: Vehicle, scene: Scene) -> None:
        car.check(vehicle)
        if scene.visibility_m < car.VIEW_RANGE_M:
            raise UserError(
                f"Gazebo draws no fog; raise scene.visibility_m to {car.VIEW_RANGE_M:g} or more, "
                "or use sim=builtin."
            )
        find_gazebo()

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
            large = pixels.reshape(-1, fine.height_px, fine.width_px, 3)
            images = (jpeg.resize(image, (rig.height_px, rig.width_px)) for image in large)
            encoded = (jpeg.encode(image, rig.jpeg_quality) for image in images)
            self._frames = Frames(**dict(zip(rig.names, encoded, strict=True)))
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

    def _setup(self) -> dict[str, object]:
        return {
            "world": WORLD_NAME,
            "step_s": self._step_s,
            "car": CAR_NAME if self._has_car else None,
            "wheel_radius_m": self.world.vehicle.wheel_radius_m,
            "friction": self.world.vehicle.friction,
            "wheels": self._wheels,
            "cameras": self.world.rig.names,
        }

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


def _check_circuit(road: Road, world: Path) -> None:
    """One of iliar's own circuits lies only in the world that `iliar world` wrote for it."""
    is_ours = road.name in CORNERS_M or road.name.startswith("random:")
    if is_ours and world.stem != road.name.replace(":", "_"):
        raise UserError(
            f"{road.name} is not the road in {world.name}; add circuit=FILE, a CSV file of its "
            "centre line in the world's coordinates."
        )


def _enlarged(rig: Rig, factor: int) -> Rig:
    """In software, a larger picture scaled down is far cheaper than multisampling."""
    size_px = {"width_px": factor * rig.width_px, "height_px": factor * rig.height_px}
    if max(size_px.values()) > MAX_PICTURE_PX:
        raise UserError(
            f"Gazebo renders at most {MAX_PICTURE_PX} pixels a side; "
            "lower sim.supersampling or the camera's size."
        )
    return rig.model_copy(update=size_px)


def _moved(state: State, by_m: np.ndarray) -> State:
    return state._replace(x_m=state.x_m + float(by_m[0]), y_m=state.y_m + float(by_m[1]))

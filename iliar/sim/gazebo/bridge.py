"""The Gazebo server, moved one step at a time on request.

This script runs under Gazebo's own Python, so it imports nothing from iliar. Requests and replies
are JSON on a socket; `Server` is the other end.
"""

import itertools
import json
import math
import os
import queue
import socket
import sys
import traceback
from collections.abc import Generator, Iterator
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import gz.common
from gz.math import Pose3d, Vector2d, Vector3d
from gz.msgs.boolean_pb2 import Boolean
from gz.msgs.cameratrack_pb2 import CameraTrack
from gz.msgs.double_pb2 import Double
from gz.msgs.image_pb2 import Image
from gz.msgs.parameter_error_pb2 import ParameterError
from gz.msgs.parameter_pb2 import Parameter
from gz.msgs.world_control_pb2 import WorldControl
from gz.sim import Joint, Link, Model, TestFixture, World, world_entity
from gz.transport import Node

Iterations = Iterator[None]  # each `yield` lets the server run one iteration

# A wheel's motor and brake let go beyond this slip, like traction control and ABS.
MAX_SLIP_SHARE = 0.1
MAX_SLIP_RADPS = 1.0
WARM_UP_PICTURES = 3
FOLLOW_GAIN = 0.5
TIMEOUT_MS = 10_000


class Car:
    """The joints of the model, and the reading of its state."""

    def __init__(self, ecm: Any, name: str, radius_m: float, wheels: list[list[Any]]) -> None:
        self._ecm, self._radius_m = ecm, radius_m
        self._model = Model(World(world_entity(ecm)).model_by_name(ecm, name))
        self._body = Link(self._model.canonical_link(ecm))
        self._body.enable_velocity_checks(ecm, True)
        self._axles = [(self._joint(f"{wheel}_axle"), x_m, y_m) for wheel, x_m, y_m, _ in wheels]
        self._steering = [self._joint(f"{wheel}_steering") for wheel, *_, has in wheels if has]
        for joint in self._steering:
            joint.enable_position_check(ecm, True)

    def _joint(self, name: str) -> Any:
        return Joint(self._model.joint_by_name(self._ecm, name))

    def state(self) -> list[float]:
        pose = self._body.world_pose(self._ecm)
        velocity = pose.rot().rotate_vector_reverse(self._body.world_linear_velocity(self._ecm))
        yaw_radps = self._body.world_angular_velocity(self._ecm).z()
        return [pose.x(), pose.y(), pose.yaw(), velocity.x(), velocity.y(), yaw_radps]

    def place(self, state: list[float]) -> Iterations:
        ecm, (x_m, y_m, heading_rad, speed_mps, lateral_mps, yaw_radps) = self._ecm, state
        # First above the spot: velocities are given in the car's frame, which has to turn before
        # them, and a paused Gazebo does not report a move to where the last pause saw the car.
        self._model.set_world_pose_cmd(ecm, Pose3d(x_m, y_m, 1, 0, 0, heading_rad))
        yield
        self._model.set_world_pose_cmd(ecm, Pose3d(x_m, y_m, 0, 0, 0, heading_rad))
        for joint in self._steering:
            joint.reset_position(ecm, [0.0])
            joint.reset_velocity(ecm, [0.0])
        for joint, _, left_m in self._axles:
            joint.reset_position(ecm, [0.0])
            joint.reset_velocity(ecm, [(speed_mps - yaw_radps * left_m) / self._radius_m])
        self._body.set_linear_velocity(ecm, Vector3d(speed_mps, lateral_mps, 0))
        self._body.set_angular_velocity(ecm, Vector3d(0, 0, yaw_radps))
        yield

    def act(
        self,
        step_s: float,
        angles_rad: list[float],
        drive_nm: float,
        resist_nm: float,
        drag_n: float,
    ) -> None:
        """The torques are for each wheel. `resist_nm` opposes any motion, and holds at rest."""
        ecm = self._ecm
        _, _, heading_rad, speed_mps, lateral_mps, yaw_radps = self.state()
        self._body.add_world_force(
            ecm, Vector3d(-drag_n * math.cos(heading_rad), -drag_n * math.sin(heading_rad), 0)
        )
        for joint, angle_rad in zip(self._steering, angles_rad, strict=True):
            joint.set_velocity(ecm, [(angle_rad - joint.position(ecm)[0]) / step_s])

        # A servo that strains towards a speed it cannot reach applies exactly its limit.
        net_nm = drive_nm - math.copysign(
            resist_nm, speed_mps if abs(speed_mps) > 1e-3 else drive_nm
        )
        for joint, ahead_m, left_m in self._axles:
            ground_mps = math.hypot(
                speed_mps - yaw_radps * left_m, lateral_mps + yaw_radps * ahead_m
            )
            rolling_radps = math.copysign(ground_mps, speed_mps) / self._radius_m
            slip_radps = MAX_SLIP_SHARE * abs(rolling_radps) + MAX_SLIP_RADPS
            if abs(drive_nm) <= resist_nm and abs(rolling_radps) <= slip_radps:
                target_radps, limits_nm = 0.0, (drive_nm - resist_nm, drive_nm + resist_nm)
            else:
                target_radps = rolling_radps + math.copysign(slip_radps, net_nm)
                limits_nm = (min(net_nm, 0.0), max(net_nm, 0.0))
            joint.set_effort_limits(ecm, [Vector2d(*limits_nm)])
            joint.set_velocity(ecm, [target_radps])


class Cameras:
    def __init__(self, node: Any, car: str, names: list[str]) -> None:
        self._images: list[queue.SimpleQueue[bytes]] = [queue.SimpleQueue() for _ in names]
        for name, images in zip(names, self._images, strict=True):
            node.subscribe(Image, f"/{car}/{name}/image", lambda m, to=images: to.put(m.data))
        self._node, self._last_topics = node, {f"/{car}/{name}/camera_info" for name in names}
        self._trigger = node.advertise(f"/{car}/trigger", Boolean)
        self._echoes: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._echo = node.advertise(f"/{car}/echo", Boolean)
        node.subscribe(Boolean, f"/{car}/echo", self._echoes.put)

    def start(self) -> Iterations:
        while not self._last_topics <= set(self._node.topic_list()):
            yield
        # The passes that build the scene may still be running, and would answer with an old pose.
        for _ in range(WARM_UP_PICTURES):
            yield from self.shoot()

    def shoot(self) -> Generator[None, None, bytes]:
        self._trigger.publish(Boolean(data=True))
        # One thread delivers a process's messages in order: after the echo, the trigger is in.
        self._echo.publish(Boolean(data=True))
        self._echoes.get()
        yield
        return b"".join(images.get() for images in self._images)


def set_friction(node: Any, world: str, car: str, wheels: list[str], friction: float) -> None:
    """The tyre system overrides the friction in the SDF with parameters of its own."""
    for wheel, direction in itertools.product(wheels, ("primary", "secondary")):
        name = f"WheelSlip.{world}.{car}.{wheel}.friction_coefficient_{direction}"
        parameter = Parameter(name=name)
        parameter.value.Pack(Double(data=friction), "gz_msgs")
        service = f"/world/{world}/set_parameter"
        answered, error = node.request(service, parameter, Parameter, ParameterError, TIMEOUT_MS)
        if not answered or error.data != ParameterError.SUCCESS:
            raise RuntimeError(f"cannot set {name}")


def follow_in_window(node: Any) -> None:
    """The SDF names what the window's camera follows, but only a message starts it."""
    track = node.advertise("/gui/track", CameraTrack)

    def on_status(status: Any) -> None:
        if status.track_mode != CameraTrack.FOLLOW:
            gains = {"follow_pgain": FOLLOW_GAIN, "track_pgain": FOLLOW_GAIN}
            track.publish(CameraTrack(track_mode=CameraTrack.FOLLOW, **gains))

    node.subscribe(CameraTrack, "/gui/currently_tracked", on_status)


def start_node() -> Any:
    """GZ_IP keeps data on loopback, but discovery would still listen on every interface."""
    node = Node()
    for entry in list(Path("/proc/self/fd").iterdir()):
        if entry.is_socket():
            with socket.socket(fileno=os.dup(int(entry.name))) as each:
                if each.family == socket.AF_INET:
                    each.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, b"lo")
    return node


def serve(connection: Connection, node: Any, ecm: Any) -> Iterations:
    """Resumed in every iteration, after its physics and before its cameras."""
    setup = json.loads(connection.recv_bytes())
    paused = False

    def pause(wanted: bool) -> None:
        """From the next iteration on. The service is in this process, so the call is direct."""
        nonlocal paused
        if paused != wanted:
            service = f"/world/{setup['world']}/control"
            node.request(service, WorldControl(pause=wanted), WorldControl, Boolean, TIMEOUT_MS)
            paused = wanted

    car = cameras = None
    if setup["car"]:
        car = Car(ecm, setup["car"], setup["wheel_radius_m"], setup["wheels"])
        wheels = [name for name, *_ in setup["wheels"]]
        set_friction(node, setup["world"], setup["car"], wheels, setup["friction"])
        cameras = Cameras(node, setup["car"], setup["cameras"])
        yield
        pause(True)
        yield from cameras.start()
        follow_in_window(node)
    connection.send_bytes(b"null")
    while True:
        verb, argument = json.loads(connection.recv_bytes())
        pause(verb not in ("drive", "idle"))
        if verb == "idle":
            yield from [None] * argument
            connection.send_bytes(b"null")
            continue
        assert car and cameras
        if verb == "frames":
            connection.send_bytes((yield from cameras.shoot()))
            continue
        if verb == "place":
            yield from car.place(argument)
        else:
            for acting in argument:
                car.act(setup["step_s"], *acting)
                yield
        connection.send_bytes(json.dumps(car.state()).encode())


def main(descriptor: str, world_path: str) -> None:
    connection = Connection(int(descriptor))
    gz.common.set_verbosity(2)
    node, iterations = start_node(), None

    def on_update(_info: Any, ecm: Any) -> None:
        nonlocal iterations
        iterations = iterations or serve(connection, node, ecm)
        try:
            next(iterations)
        except Exception:
            traceback.print_exc()
            os._exit(1)

    fixture = TestFixture(world_path)
    fixture.on_update(on_update)
    fixture.finalize()
    fixture.server().run(True, 0, False)


if __name__ == "__main__":
    main(*sys.argv[1:])

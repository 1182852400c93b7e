"""The Gazebo server, moved one step at a time by JSON requests on a socket."""

import itertools
import json
import os
import sys
import traceback
from multiprocessing.connection import Connection
from typing import Any

import gz.common
from gz.msgs.boolean_pb2 import Boolean
from gz.msgs.double_pb2 import Double
from gz.msgs.parameter_error_pb2 import ParameterError
from gz.msgs.parameter_pb2 import Parameter
from gz.msgs.world_control_pb2 import WorldControl
from gz.sim import TestFixture, World, world_entity

from . import Iterations
from .cameras import Cameras
from .car import Car
from .transport import start_node

TIMEOUT_MS = 10_000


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


def serve(connection: Connection, node: Any, ecm: Any) -> Iterations:
    """Resumed in every iteration, after its physics and before its cameras."""
    setup = json.loads(connection.recv_bytes())
    if World(world_entity(ecm)).name(ecm) != setup["world"]:
        raise RuntimeError("the world did not load")  # and Gazebo put an empty one in its place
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

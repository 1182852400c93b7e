"""A simulated car's side of its topics."""

import array
import math
from typing import Any

from geometry_msgs.msg import Transform, TransformStamped, Twist, TwistStamped, Vector3
from nav_msgs.msg import Odometry
from sensor_msgs.msg import CompressedImage
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

from iliar.config.ros import PEDALS
from iliar.control.mux import BRAKE, THROTTLE
from iliar.control.speed_commands import SpeedCommand, SpeedToPedals
from iliar.sim.base import Simulator
from iliar.vehicle.messages import Command

from . import topics
from .commands import listen_to_commands
from .geometry import to_pose, to_stamp
from .node import IliarNode
from .speed_messages import SpeedMessages
from .topics import RELIABLE


class CarTopics:
    def __init__(self, node: IliarNode[Any], sim: Simulator) -> None:
        self._sim, self._settings = sim, node.config.ros
        takes_pedals = self._settings.command_type == PEDALS
        self.commands = PedalInput(node, sim) if takes_pedals else SpeedInput(node, sim)
        self._odometry = node.create_publisher(Odometry, self._settings.odometry_topic, RELIABLE)
        self._twist = node.create_publisher(TwistStamped, topics.TWIST, RELIABLE)
        self._tf = node.create_publisher(TFMessage, "/tf", RELIABLE)
        self._cameras = {
            name: node.create_publisher(
                CompressedImage, topics.camera(name, self._settings), RELIABLE
            )
            for name in sim.world.rig.names
        }

    def publish(self) -> None:
        state, stamp = self._sim.state, to_stamp(self._sim.time_s)
        on_the_car = Header(stamp=stamp, frame_id=self._settings.car_frame)
        in_the_world = {
            "header": Header(stamp=stamp, frame_id=self._settings.world_frame),
            "child_frame_id": self._settings.car_frame,
        }
        pose = to_pose(*state[:3])
        twist = Twist(
            linear=Vector3(x=float(state.speed_mps), y=float(state.lateral_speed_mps)),
            angular=Vector3(z=float(state.yaw_rate_radps)),
        )
        odometry = Odometry(**in_the_world)
        odometry.pose.pose, odometry.twist.twist = pose, twist
        shift = Vector3(x=pose.position.x, y=pose.position.y)
        transform = Transform(translation=shift, rotation=pose.orientation)
        link = TransformStamped(transform=transform, **in_the_world)
        # Rendering can be slow, and the recorder pairs frames with labels by when they arrive.
        watched = any(camera.get_subscription_count() for camera in self._cameras.values())
        frames = self._sim.frames() if watched else None
        self._twist.publish(TwistStamped(header=on_the_car, twist=twist))
        self._odometry.publish(odometry)
        self._tf.publish(TFMessage(transforms=[link]))
        for name, camera in self._cameras.items() if frames else ():
            data = array.array("B", getattr(frames, name))
            camera.publish(CompressedImage(header=on_the_car, format="jpeg", data=data))


class PedalInput:
    """The audibot's four command topics. Its pedals lapse."""

    def __init__(self, node: IliarNode[Any], sim: Simulator) -> None:
        self._sim = sim
        self._command, self._commanded = Command(), False
        self._heard_s: dict[str, float] = {}
        namespace, need = topics.pedal_namespace(node.config.ros), node.inputs.need("commands")
        listen_to_commands(node.inputs, namespace, self._receive, need)

    def take(self) -> Command | None:
        """None if nothing has arrived since the last call, which the car's watchdog notices."""
        commanded, self._commanded = self._commanded, False
        oldest_s = self._sim.time_s - self._sim.world.vehicle.pedal_timeout_s
        lapsed: dict[str, Any] = {
            pedal: 0.0 for pedal in (THROTTLE, BRAKE) if self._heard_s.get(pedal, 0.0) <= oldest_s
        }
        return self._command._replace(**lapsed) if commanded else None

    def _receive(self, channel: str, value: Any) -> None:
        if math.isfinite(value):
            self._command, self._commanded = self._command._replace(**{channel: value}), True
            self._heard_s[channel] = self._sim.time_s


class SpeedInput:
    """A robot's command topic, with the motor controller behind it."""

    def __init__(self, node: IliarNode[Any], sim: Simulator) -> None:
        self._sim, self._messages = sim, SpeedMessages(node.config)
        self._motor = SpeedToPedals(sim.world.vehicle, node.config.driving.period_s)
        self._wanted: SpeedCommand | None = None
        kind, topic, need = self._messages.kind, self._messages.topic, node.inputs.need("commands")
        node.inputs.listen(kind, topic, self._receive, topics.LATEST, need)

    def take(self) -> Command | None:
        """As `PedalInput.take`."""
        wanted, self._wanted = self._wanted, None
        return None if wanted is None else self._motor.command(wanted, self._sim.state.speed_mps)

    def _receive(self, message: Any) -> None:
        if math.isfinite(sum(wanted := self._messages.read(message))):
            self._wanted = wanted

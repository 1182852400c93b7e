"""A simulated car's side of the audibot's topics."""

import array
import math
from typing import Any

from geometry_msgs.msg import Transform, TransformStamped, Twist, TwistStamped, Vector3
from nav_msgs.msg import Odometry
from sensor_msgs.msg import CompressedImage
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

from iliar.control.mux import BRAKE, THROTTLE
from iliar.sim.base import Simulator
from iliar.vehicle.messages import Command

from . import topics
from .commands import listen_to_commands
from .geometry import to_pose, to_stamp
from .node import IliarNode
from .topics import CAR_FRAME, RELIABLE, WORLD_FRAME


class CarTopics:
    def __init__(self, node: IliarNode[Any], sim: Simulator) -> None:
        self._sim = sim
        self._command, self._commanded = Command(), False
        self._heard_s: dict[str, float] = {}
        self._odometry = node.create_publisher(Odometry, topics.ODOMETRY, RELIABLE)
        self._twist = node.create_publisher(TwistStamped, topics.TWIST, RELIABLE)
        self._tf = node.create_publisher(TFMessage, "/tf", RELIABLE)
        self._cameras = [
            node.create_publisher(CompressedImage, topic, RELIABLE)
            for topic in topics.CAMERAS.values()
        ]
        need = node.inputs.need("commands")
        listen_to_commands(node.inputs, topics.CAR, self._on_command, need)

    def take_command(self) -> Command | None:
        """None if nothing has arrived since the last call, which the car's watchdog notices."""
        commanded, self._commanded = self._commanded, False
        oldest_s = self._sim.time_s - self._sim.world.vehicle.pedal_timeout_s
        lapsed: dict[str, Any] = {
            pedal: 0.0 for pedal in (THROTTLE, BRAKE) if self._heard_s.get(pedal, 0.0) <= oldest_s
        }
        return self._command._replace(**lapsed) if commanded else None

    def publish(self) -> None:
        state, stamp = self._sim.state, to_stamp(self._sim.time_s)
        on_the_car = Header(stamp=stamp, frame_id=CAR_FRAME)
        in_the_world = {
            "header": Header(stamp=stamp, frame_id=WORLD_FRAME),
            "child_frame_id": CAR_FRAME,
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
        watched = any(camera.get_subscription_count() for camera in self._cameras)
        frames = self._sim.frames() if watched else ()
        self._twist.publish(TwistStamped(header=on_the_car, twist=twist))
        self._odometry.publish(odometry)
        self._tf.publish(TFMessage(transforms=[link]))
        for camera, image in zip(self._cameras, frames, strict=False):
            data = array.array("B", image)
            camera.publish(CompressedImage(header=on_the_car, format="jpeg", data=data))

    def _on_command(self, channel: str, value: Any) -> None:
        if math.isfinite(value):
            self._command, self._commanded = self._command._replace(**{channel: value}), True
            self._heard_s[channel] = self._sim.time_s

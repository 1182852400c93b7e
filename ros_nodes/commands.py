"""A command's four channels, as four topics under one name."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from rclpy.node import Node
from std_msgs.msg import Float64, UInt8

from iliar.control.mux import BRAKE, GEAR, STEERING, THROTTLE

from .inputs import Inputs, Need
from .topics import LATEST, RELIABLE

CHANNELS = {
    STEERING: ("steering_cmd", Float64, float),
    BRAKE: ("brake_cmd", Float64, float),
    THROTTLE: ("throttle_cmd", Float64, float),
    GEAR: ("gear_cmd", UInt8, int),
}


class CommandPublisher:
    def __init__(self, node: Node, namespace: str) -> None:
        self._publishers = {
            channel: node.create_publisher(kind, f"{namespace}/{topic}", RELIABLE)
            for channel, (topic, kind, _) in CHANNELS.items()
        }

    def publish(self, values: Mapping[str, Any]) -> None:
        for channel, (_, kind, number) in CHANNELS.items():
            if channel in values:
                self._publishers[channel].publish(kind(data=number(values[channel])))


def listen_to_commands(
    inputs: Inputs, namespace: str, callback: Callable[[str, Any], Any], need: Need | None = None
) -> None:
    """`callback` gets the channel and its value."""

    def receive(channel: str, message: Any) -> None:
        callback(channel, message.data)

    for channel, (topic, kind, _) in CHANNELS.items():
        inputs.listen(kind, f"{namespace}/{topic}", partial(receive, channel), LATEST, need)

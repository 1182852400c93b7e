"""The only node that speaks to the car."""

import math
import time
from functools import partial

from std_msgs.msg import Float64, Header, String

from iliar.config.ros import PEDALS, MuxConfig
from iliar.control.mux import AUTOPILOT, HUMAN, Mux, Outputs
from iliar.control.speed_commands import PedalsToSpeed, SpeedCommand

from . import topics
from .commands import CommandPublisher, listen_to_commands
from .node import IliarNode
from .speed_messages import SpeedMessages

LAST_STOPS, LAST_STOP_PERIOD_S = 6, 0.05


class CommandMux(IliarNode[MuxConfig]):
    """It keeps real time, so it stops the car whatever simulated time does."""

    def __init__(self) -> None:
        super().__init__("command_mux", MuxConfig)
        self._mux = Mux(self.config.mux, self.config.vehicle)
        self.expose({"timeout": f"mux.sources.{HUMAN}.timeout_s"})
        self._pedals = CommandPublisher(self, topics.pedal_namespace(self.config.ros))
        takes_speed = self.config.ros.command_type != PEDALS
        self._speed = SpeedPublisher(self, self._mux) if takes_speed else None
        self._driver_publisher = self.create_publisher(String, topics.DRIVER, topics.LATCHED)
        self._announced: str | None = None
        for source in self.config.mux.sources:
            need = self.inputs.need(f"{source} commands") if source == AUTOPILOT else None
            listen_to_commands(self.inputs, f"/{source}", partial(self._offer, source), need)
        self.every(1 / self.config.mux.rate_hz, self._tick)

    def configure(self, config: MuxConfig) -> None:
        self._mux.settings = config.mux

    def close(self) -> None:
        # A subscriber may drop what it has not read when the publisher goes, so this lingers.
        for _ in range(LAST_STOPS):
            self._send(self._mux.stop(), repeat=True)
            time.sleep(LAST_STOP_PERIOD_S)

    def _offer(self, source: str, channel: str, value: float) -> None:
        self._send(self._mux.offer(source, channel, value, time.monotonic()), repeat=False)
        if not math.isfinite(value):
            self.inputs.warn(source, f"Refused {channel} = {value} from /{source}.")

    def _tick(self) -> None:
        self._send(self._mux.tick(time.monotonic()), repeat=True)

    def _send(self, outputs: Outputs, repeat: bool) -> None:
        if self._speed:
            self._speed.publish(repeat)
        self._pedals.publish(outputs)
        if (driver := self._mux.driver or "") != self._announced:
            self._announced = driver
            self._driver_publisher.publish(String(data=driver))
            self.get_logger().info(f"{driver} drives." if driver else "No source is live: braking.")


class SpeedPublisher:
    """Sends a robot the mux's command when it changes, and repeats it for the robot's watchdog."""

    def __init__(self, node: CommandMux, mux: Mux) -> None:
        config = node.config
        self._node, self._messages = node, SpeedMessages(config)
        self._speed = PedalsToSpeed(mux, config.vehicle, config.driving)
        self._publisher = node.create_publisher(
            self._messages.kind, self._messages.topic, topics.RELIABLE
        )
        # Nodes read this one, so that only the robot counts as a subscriber of its own topic.
        self._echo = node.create_publisher(Float64, topics.COMMANDED_SPEED, topics.RELIABLE)
        self._sent: SpeedCommand | None = None
        self._repeated_s = time.monotonic()
        node.inputs.need_listener(self._publisher, "ros.command_topic", "ros.command_type")

    def publish(self, repeat: bool) -> None:
        elapsed_s = 0.0
        if repeat:
            elapsed_s = time.monotonic() - self._repeated_s
            self._repeated_s += elapsed_s
        command = self._speed.command(elapsed_s)
        if repeat or command != self._sent:
            self._sent = command
            stamp = self._node.get_clock().now().to_msg()
            header = Header(stamp=stamp, frame_id=self._node.config.ros.car_frame)
            self._publisher.publish(self._messages.write(command, header))
            self._echo.publish(Float64(data=command.speed_mps))

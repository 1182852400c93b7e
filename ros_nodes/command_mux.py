"""The only node that speaks to the car."""

import math
import time
from functools import partial

from std_msgs.msg import String

from iliar.config.ros import MuxConfig
from iliar.control.mux import AUTOPILOT, HUMAN, Mux, Outputs

from . import topics
from .commands import CommandPublisher, listen_to_commands
from .node import IliarNode


class CommandMux(IliarNode[MuxConfig]):
    """It keeps real time, so it stops the car whatever simulated time does."""

    def __init__(self) -> None:
        super().__init__("command_mux", MuxConfig)
        self._mux = Mux(self.config.mux, self.config.vehicle)
        self.expose({"timeout": f"mux.sources.{HUMAN}.timeout_s"})
        self._car = CommandPublisher(self, topics.CAR)
        self._driver_publisher = self.create_publisher(String, topics.DRIVER, topics.LATCHED)
        self._announced: str | None = None
        for source in self.config.mux.sources:
            need = self.inputs.need(f"{source} commands") if source == AUTOPILOT else None
            listen_to_commands(self.inputs, f"/{source}", partial(self._offer, source), need)
        self.every(1 / self.config.mux.rate_hz, self._tick)

    def configure(self, config: MuxConfig) -> None:
        self._mux.settings = config.mux

    def close(self) -> None:
        self._car.publish(self._mux.stop())

    def _offer(self, source: str, channel: str, value: float) -> None:
        self._send(self._mux.offer(source, channel, value, time.monotonic()))
        if not math.isfinite(value):
            self.inputs.warn(source, f"Refused {channel} = {value} from /{source}.")

    def _tick(self) -> None:
        self._send(self._mux.tick(time.monotonic()))

    def _send(self, outputs: Outputs) -> None:
        self._car.publish(outputs)
        if (driver := self._mux.driver or "") != self._announced:
            self._announced = driver
            self._driver_publisher.publish(String(data=driver))
            self.get_logger().info(f"{driver} drives." if driver else "No source is live: braking.")

"""A gamepad at the wheel. With the deadman released it publishes nothing."""

import time

from sensor_msgs.msg import Joy
from std_msgs.msg import Float64MultiArray

from iliar.config.ros import TeleopConfig
from iliar.control.base import Decision
from iliar.control.mux import HUMAN
from iliar.control.teleop import Teleop

from . import topics
from .commands import CommandPublisher
from .node import IliarNode
from .readings import Readings


class TeleopCommand(IliarNode[TeleopConfig]):
    def __init__(self) -> None:
        super().__init__("teleop_command", TeleopConfig)
        self._teleop = Teleop(self.config.vehicle, self.config.teleop)
        self.expose(self.keys_in("teleop"))
        self._commands = CommandPublisher(self, f"/{HUMAN}")
        self._telemetry = self.create_publisher(
            Float64MultiArray, topics.TELEMETRY, topics.RELIABLE
        )
        self._readings = Readings(self)
        self.inputs.listen(Joy, "joy", self._on_joy, topics.LATEST, self.inputs.need("gamepad"))
        # A pad that reports seldom must not look to the mux like one that was let go.
        self._repeat = self.every(1 / self.config.mux.rate_hz, self._publish)

    def configure(self, config: TeleopConfig) -> None:
        self._teleop.settings = config.teleop

    def _on_joy(self, joy: Joy) -> None:
        self._teleop.update(time.monotonic(), joy.axes, joy.buttons)
        self._publish()
        self._repeat.reset()

    def _publish(self) -> None:
        if (command := self._teleop.command(time.monotonic())) is not None:
            self._commands.publish(command._asdict())
            if not self._teleop.lost:  # a lost pad's steering is no label
                values = self._readings.telemetry(Decision(command)).to_values()
                self._telemetry.publish(Float64MultiArray(data=values))

"""What the nodes that drive in the autopilot's place have in common."""

import math
from typing import Any

from std_msgs.msg import Float64MultiArray, String

from iliar.config.ros import DriverConfig
from iliar.control.mux import AUTOPILOT
from iliar.sim.noise import SteeringNoise
from iliar.vehicle.messages import Command, Telemetry

from . import topics
from .commands import CommandPublisher, listen_to_commands
from .node import IliarNode


class Driver(IliarNode[DriverConfig]):
    def __init__(self, name: str, **controller: str) -> None:
        super().__init__(name, DriverConfig, **controller)
        config = self.config
        self._noise = SteeringNoise(
            config.noise, config.vehicle, config.driving.period_s, config.seed
        )
        self._commands = CommandPublisher(self, f"/{AUTOPILOT}")
        self._telemetry = self.create_publisher(
            Float64MultiArray, topics.TELEMETRY, topics.RELIABLE
        )
        self._at_the_wheel = AUTOPILOT  # until a mux says otherwise
        self._to_the_car = Command()
        self._stepped_s = self._due_s = -math.inf
        self.inputs.listen(String, topics.DRIVER, self._on_driver, topics.LATCHED)
        listen_to_commands(self.inputs, topics.pedal_namespace(config.ros), self._on_car_command)

    @property
    def sent_instead(self) -> Command | None:
        return None if self._at_the_wheel == AUTOPILOT else self._to_the_car

    def reset(self) -> None:
        """Time has jumped back."""

    def is_due(self, time_s: float) -> bool:
        """Thins an input that comes faster than the control rate."""
        period_s = self.config.driving.period_s
        if time_s < self._stepped_s:
            self.reset()
        elif time_s < self._due_s - period_s / 4:
            return False
        late = not self._stepped_s <= time_s <= self._due_s + period_s / 2
        self._stepped_s, self._due_s = time_s, (time_s if late else self._due_s) + period_s
        return True

    def send(self, command: Command, speed_mps: float) -> None:
        if self.config.disturb:
            command = self._noise(command, speed_mps if math.isfinite(speed_mps) else 0.0)
        self._commands.publish(command._asdict())

    def report(self, telemetry: Telemetry) -> None:
        """Not while a person drives: the label is theirs."""
        if self._at_the_wheel in (AUTOPILOT, ""):
            self._telemetry.publish(Float64MultiArray(data=telemetry.to_values()))

    def _on_driver(self, message: String) -> None:
        self._at_the_wheel = message.data

    def _on_car_command(self, channel: str, value: Any) -> None:
        self._to_the_car = self._to_the_car._replace(**{channel: value})

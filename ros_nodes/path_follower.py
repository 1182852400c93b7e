"""PID on `/dist_to_path` and the speed alone."""

from iliar.config.ros import DriverConfig
from iliar.control.base import Decision, Task
from iliar.control.pid import BlindPid

from .driver import Driver
from .readings import Readings


class PathFollower(Driver):
    def __init__(self) -> None:
        super().__init__("path_follower", only_controller="pid")
        keys = self.keys_in("controller")
        self.expose({name.removeprefix("gains."): key for name, key in keys.items()})
        self._readings = Readings(self, on_cte=self._step)

    def configure(self, config: DriverConfig) -> None:
        self._pid = BlindPid(Task(config.vehicle, config.driving), **config.controller.arguments)

    def reset(self) -> None:
        self._pid.reset()

    def _step(self) -> None:
        if self.is_due(time_s := self.now_s()):
            speed_mps = self._readings.speed_mps
            command = self._pid.command(time_s, self._readings.cte_m, speed_mps)
            self.send(command, speed_mps)
            self.report(self._readings.telemetry(Decision(command)))

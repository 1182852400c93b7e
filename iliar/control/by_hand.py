"""A person as the expert of `collect` and `evaluate`."""

from typing import TYPE_CHECKING

from iliar.control.base import Controller, Decision, Observation, Task
from iliar.control.teleop import TeleopSettings
from iliar.errors import UserError
from iliar.pacing import Pacer
from iliar.settings import UserPath
from iliar.vehicle.messages import DRIVE

if TYPE_CHECKING:
    from iliar.control.cockpit import Cockpit


class ByHand(Controller):
    """The simulator waits while the deadman is released, so nothing is sent or recorded."""

    uses_road = False
    uses_cameras = True

    def __init__(
        self, task: Task, *, settings: TeleopSettings, model_path: UserPath | None
    ) -> None:
        from iliar.window import require_screen  # a car has no pygame, but checks this config

        if model_path is not None:
            raise UserError(
                "Only `iliar drive` lets a person share the car with a model; use it, or remove "
                "controller=teleop."
            )
        require_screen()
        super().__init__(task)
        self._settings = settings
        self._cockpit: Cockpit | None = None
        self._pacer = Pacer()
        self._polls = 0

    def step(self, observation: Observation) -> Decision:
        """Closing the window interrupts the job, as Ctrl-C does."""
        from iliar.control.cockpit import Cockpit

        assert observation.frames is not None
        cockpit = self._cockpit = self._cockpit or Cockpit(self.task, self._settings)
        while not cockpit.closed:
            self._polls += 1
            self._pacer.wait_until(self._polls * self.task.driving.period_s)
            command = cockpit.command(observation.time_s, observation.speed_mps)
            # A chunk has no gear, so reversing would read as driving forward.
            if cockpit.pad_lost or (command and command.gear != DRIVE):
                command = None
            status = "you drive" if command else "paused until you drive forward"
            cockpit.show(observation.frames, observation.speed_mps, status)
            if command:
                return Decision(command)
        raise KeyboardInterrupt

    def close(self) -> None:
        if self._cockpit:
            self._cockpit.close()
            self._cockpit = None

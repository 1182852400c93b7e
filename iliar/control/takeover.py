"""A person and a controller in one car, with the mux between them."""

from collections.abc import Callable
from dataclasses import replace

from iliar.control.base import Controller, Decision, Observation, Task
from iliar.control.mux import AUTOPILOT, HUMAN, Mux, MuxSettings
from iliar.vehicle.messages import Command

# From the time and the speed to a command, or None with hands off.
Person = Callable[[float, float], Command | None]


class Takeover(Controller):
    """`source` says whose command the last step's was: None if it was the mux's own."""

    uses_cameras = True

    def __init__(
        self, task: Task, settings: MuxSettings, person: Person, machine: Controller | None
    ) -> None:
        super().__init__(task)
        self._mux = Mux(settings, task.vehicle)
        self._person = person
        self._machine = machine
        self._sent_instead: Command | None = None
        self.source: str | None = None

    def step(self, observation: Observation) -> Decision:
        mux, machine, time_s = self._mux, self._machine, observation.time_s
        human = self._person(time_s, observation.speed_mps)
        if human is not None:
            mux.offer_command(HUMAN, human, time_s)
        planned = None
        if machine is not None:
            # It keeps planning while the person drives, to be ready for the hand-back.
            seen = observation._replace(
                state=observation.state if machine.uses_road else None,
                frames=observation.frames if machine.uses_cameras else None,
                sent_instead=self._sent_instead,
            )
            planned = machine.step(seen)
            mux.offer_command(AUTOPILOT, planned.command, time_s)
        mux.tick(time_s)

        self.source = None if mux.driver == HUMAN and human is None else mux.driver
        self._sent_instead = None if self.source == AUTOPILOT else mux.command
        if planned is not None and self.source == AUTOPILOT:
            if machine is not None and not machine.uses_road and observation.state is not None:
                planned = planned.in_world_frame(observation.state)
            return replace(planned, command=mux.command)
        return Decision(mux.command)

    def reset(self) -> None:
        self._sent_instead = None
        if self._machine is not None:
            self._machine.reset()

    def close(self) -> None:
        if self._machine is not None:
            self._machine.close()

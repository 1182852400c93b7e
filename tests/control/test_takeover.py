import pytest

from iliar.config.compose import compose
from iliar.config.schemas import DriveConfig
from iliar.control.base import Controller, Decision, Observation
from iliar.control.mux import AUTOPILOT, HUMAN
from iliar.control.takeover import Takeover
from iliar.vehicle.messages import Command, State
from tests.driving import task

MACHINE, PERSON = Command(1.0, 0.5), Command(-2.0, 0.25)


class Steady(Controller):
    uses_road = False

    def step(self, observation):
        self.seen = observation
        return Decision(MACHINE)


@pytest.fixture(scope="module")
def mux():
    return compose(DriveConfig).mux


def person(time_s, speed_mps):
    return PERSON if 1 <= time_s <= 2 else None


def test_the_person_takes_over_at_once_and_hands_back_after_the_timeout(mux):
    machine = Steady(task())
    takeover = Takeover(task(), mux, person, machine)
    for tick in range(60):
        command = takeover.step(Observation(tick / 20, 5.0, State())).command
        if 20 <= tick <= 40:
            assert (command, takeover.source) == (PERSON, HUMAN)
        elif 40 < tick < 50:
            assert takeover.source is None
            assert command.steering_rad == PERSON.steering_rad
            assert command.throttle == 0 or tick == 41
        else:
            assert (command, takeover.source) == (MACHINE, AUTOPILOT)
        assert machine.seen.state is None
        assert (machine.seen.sent_instead is not None) == (20 < tick <= 50)


def test_alone_and_with_hands_off_the_car_brakes(mux):
    takeover = Takeover(task(), mux, person, None)
    commands = [takeover.step(Observation(tick / 20, 5.0)).command for tick in range(50)]
    assert commands[30] == PERSON
    assert all(each.throttle == 0 < each.brake_nm for each in commands[:20] + commands[45:])

import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from iliar.config.ros import MuxConfig, compose_node
from iliar.control.base import Task
from iliar.control.mux import AUTOPILOT, HUMAN, Mux
from iliar.control.speed import hold_speed
from iliar.control.speed_commands import PedalsToSpeed, SpeedCommand, SpeedToPedals
from iliar.vehicle.messages import REVERSE, Command

CONFIG = compose_node(MuxConfig, {"vehicle": "small_car"})
VEHICLE, TOP_MPS, PERIOD_S = CONFIG.vehicle, CONFIG.driving.cruise_mps, 0.05


class Robot:
    def __init__(self):
        self.mux, self.time_s = Mux(CONFIG.mux, VEHICLE), 0.0
        self._speed = PedalsToSpeed(self.mux, VEHICLE, CONFIG.driving)

    def run(self, steps, **commands):
        """The speed that is asked for at each step."""
        speeds_mps = []
        for _ in range(steps):
            self.time_s += PERIOD_S
            for source, command in commands.items():
                self.mux.offer_command(source, command, self.time_s)
            self.mux.tick(self.time_s)
            speeds_mps.append(self._speed.command(PERIOD_S).speed_mps)
        return speeds_mps


def test_a_persons_throttle_is_a_share_of_the_top_speed_and_anything_else_stops():
    robot = Robot()
    assert robot.run(1, teleop=Command(0, 0.5)) == [TOP_MPS / 2]
    assert robot.run(1, teleop=Command(0, 0.25, gear=REVERSE)) == [-TOP_MPS / 4]
    assert robot.run(1, teleop=Command()) == [0]
    assert robot.run(1, teleop=Command(0, 1, 1e-3)) == [0]
    assert robot.run(1, teleop=Command(0, 1)) == [TOP_MPS]
    hand_back = robot.run(9, autopilot=Command(0, 1))
    assert hand_back[1:] == [0] * 8


def test_a_controller_reaches_the_speed_that_it_wants_and_never_more_than_the_top():
    robot, speed_mps, task = Robot(), 0.0, Task(VEHICLE, CONFIG.driving)
    for target_mps in (1.2, 0.5):
        for _ in range(150):
            [speed_mps] = robot.run(1, autopilot=hold_speed(task, 0, speed_mps, target_mps, 1))
        assert speed_mps == pytest.approx(target_mps, abs=0.01)
    assert max(robot.run(100, autopilot=Command(0, 1))) == TOP_MPS
    assert robot.run(12, autopilot=Command())[-1] == 0


def test_the_autopilots_stop_is_zero_speed_at_once_but_braking_for_a_corner_is_not():
    robot, braking_mps2 = Robot(), CONFIG.driving.max_braking_mps2
    robot.run(20, autopilot=Command(0, 1))
    assert robot.run(1, autopilot=VEHICLE.command(0, -braking_mps2, TOP_MPS))[0] > 1
    assert robot.run(1, autopilot=VEHICLE.command(0, -braking_mps2, 0)) == [0]


values = st.one_of(st.floats(), st.floats(0, 1))
commands = st.builds(Command, values, values, values, st.integers(0, 2))


@given(st.lists(st.tuples(st.sampled_from([HUMAN, AUTOPILOT]), commands, st.integers(1, 20))))
def test_after_any_history_the_speed_is_bounded_and_silence_stops_the_robot(history):
    robot = Robot()
    for source, command, steps in history:
        speeds_mps = robot.run(steps, **{source: command})
        assert all(abs(each) <= TOP_MPS for each in speeds_mps)
        if source == HUMAN and not math.isfinite(command.steering_rad):
            assert not any(speeds_mps)
    assert not any(robot.run(20)[4:])


@pytest.mark.parametrize("wanted_mps", [1.5, -0.5])
def test_the_simulated_motor_holds_a_speed_through_the_cars_delay(wanted_mps):
    motor, speed_mps, in_flight = SpeedToPedals(VEHICLE, PERIOD_S), 0.0, [Command()] * 2
    for target_mps in (wanted_mps, 0.0):
        for _ in range(30):
            in_flight.append(motor.command(SpeedCommand(0.0, target_mps), speed_mps))
            speed_mps = VEHICLE.next_speed_mps(in_flight.pop(0), speed_mps, PERIOD_S)
            assert abs(speed_mps) < 1.05 * abs(wanted_mps)
        assert speed_mps == pytest.approx(target_mps, abs=0.05)

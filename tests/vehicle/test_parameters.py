import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from iliar.errors import UserError
from iliar.vehicle.messages import REVERSE, Command
from tests.driving import configured

CAR = configured().vehicle


def test_steering_converts_by_the_ratio_up_to_the_lock():
    assert CAR.to_road_wheel_rad(1.73) == pytest.approx(0.1)
    assert CAR.to_steering_rad(-0.1) == pytest.approx(-1.73)
    assert CAR.to_steering_rad(1.0) == 10.05
    assert CAR.min_turn_radius_m == pytest.approx(2.65 / math.tan(10.05 / 17.3))


@pytest.mark.parametrize(
    ("command", "speed_mps", "torques_nm"),
    [
        (Command(throttle=0.5), 10.0, (1599.0, 166.8)),
        (Command(throttle=0.05), 10.0, (0.0, 166.8)),
        (Command(throttle=7.0), 0.0, (4000.0, 166.8)),
        (Command(throttle=0.5, gear=REVERSE), -2.0, (-1500.0, 166.8)),
        (Command(throttle=1.0, brake_nm=1.0), 10.0, (0.0, 167.8)),
        (Command(brake_nm=1e6), 10.0, (0.0, 8166.8)),
    ],
)
def test_torques_are_the_audibots(command, speed_mps, torques_nm):
    assert CAR.wheel_torques_nm(command, speed_mps) == pytest.approx(torques_nm)


@given(st.floats(-5, 3), st.floats(1, 25))
def test_a_command_gives_the_acceleration_asked_with_one_pedal(wanted_mps2, speed_mps):
    command = CAR.command(0.0, wanted_mps2, speed_mps)
    assert command.throttle == 0 or command.brake_nm == 0
    gain_mps = CAR.next_speed_mps(command, speed_mps, 0.01) - speed_mps
    assert gain_mps / 0.01 == pytest.approx(wanted_mps2, abs=1e-6)


@pytest.mark.parametrize("speed_mps", [0.01, -0.01])
def test_the_brake_never_drives_the_car_the_other_way(speed_mps):
    assert CAR.next_speed_mps(Command(brake_nm=8000), speed_mps, 0.05) == 0


def test_wheels_that_turn_past_a_right_angle_are_refused():
    with pytest.raises(UserError, match="right angle"):
        configured("vehicle.steering_ratio=1")


def test_a_rover_brings_its_own_speed_but_the_command_line_wins():
    assert configured("vehicle=rover").driving.cruise_mps == 2
    assert configured("vehicle=rover_differential driving.cruise_mps=1").driving.cruise_mps == 1

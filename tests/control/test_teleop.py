import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from iliar.control.keyboard import BRAKE, GO, HOLD, LEFT, RIGHT, Keyboard
from iliar.control.teleop import Teleop
from iliar.vehicle.messages import DRIVE, REVERSE, Command
from tests.driving import configured, task

A, A_AND_B, A_AND_Y, NONE = [1, 0, 0, 0], [1, 1, 0, 0], [1, 0, 0, 1], [0, 0, 0, 0]


def pad(overrides=""):
    config = configured(overrides)
    return Teleop(config.vehicle, config.teleop)


def read(teleop, axes, buttons):
    teleop.update(1.0, axes, buttons)
    return teleop.command(1.0)


def test_one_axis_is_split_into_throttle_and_proportional_brake():
    teleop = pad("teleop.max_steer=2 teleop.dead_zone=0")
    assert read(teleop, [0.5, 0.25], A) == Command(1.0, 0.25, 0.0)
    assert read(teleop, [-3.0, -0.5], A) == Command(-2.0, 0.0, 4000.0)


def test_a_resting_stick_neither_steers_nor_drags_the_brake():
    assert read(pad(), [0.03, -0.03], A) == Command()


@pytest.mark.parametrize(
    ("axes", "buttons"), [([1, 1], NONE), ([1, 1], []), ([1], A), ([math.nan, 1], A)]
)
def test_released_or_unreadable_gives_nothing_at_once(axes, buttons):
    teleop = pad()
    assert read(teleop, [1, 1], A) is not None
    assert read(teleop, axes, buttons) is None


def test_a_pad_that_goes_quiet_counts_as_released():
    teleop = pad()
    assert teleop.command(0.0) is None
    teleop.update(1.0, [0, 1], A)
    assert teleop.command(1.25).throttle == 1
    assert teleop.command(1.26) is None
    assert teleop.command(0.5) is None


@pytest.mark.parametrize("unused_axis", [0.0, math.nan])
def test_a_pad_that_repeats_one_state_coasts_then_brakes_and_keeps_the_car(unused_axis, caplog):
    teleop, commands = pad(), []
    for step in range(100):
        teleop.update(step / 20, [1, 1, unused_axis], A)
        commands.append(teleop.command(step / 20))
    assert commands == [Command(6, 1)] * 20 + [Command(6, 0)] * 20 + [Command(6, 0, 4000)] * 60
    assert caplog.text.count("link may be lost") == 1
    teleop.update(0.0, [1, 1, unused_axis], A)
    assert teleop.command(0.0).brake_nm == 4000
    teleop.update(0.05, [1, 0.99, unused_axis], A)
    assert teleop.command(0.05).throttle > 0.9 and not teleop.lost


def test_the_tremor_of_a_thumb_inside_the_dead_zone_shows_that_the_pad_is_there():
    teleop = pad()
    for step in range(100):
        teleop.update(step / 20, [step // 15 % 2 / 32768, 1], A)
        assert teleop.command(step / 20) == Command(0, 1)


def test_gears_stay_where_they_were_put():
    teleop = pad()
    gears = [read(teleop, [0, 0], buttons).gear for buttons in (A, A_AND_B, A, A_AND_Y, A)]
    assert gears == [DRIVE, REVERSE, REVERSE, DRIVE, DRIVE]


@given(st.lists(st.floats(), max_size=3), st.lists(st.integers(0, 1), max_size=5))
def test_any_reading_gives_a_valid_command_or_none(axes, buttons):
    if (command := read(pad(), axes, buttons)) is not None:
        assert buttons[0] and abs(command.steering_rad) <= 6
        assert 0 <= command.throttle <= 1 and 0 <= command.brake_nm <= 8000
        assert command.throttle * command.brake_nm == 0


def hold(keyboard, keys, speed_mps, gear=DRIVE):
    return [keyboard.command(keys, speed_mps, gear) for _ in range(30)]


def test_a_held_key_steers_gradually_and_less_at_speed():
    keyboard = Keyboard(task(), 6.0, 1.0)
    slow = hold(keyboard, {LEFT}, 1.0)
    assert 0 < slow[0].steering_rad < 0.5 and slow[-1].steering_rad == 6
    fast = hold(keyboard, {RIGHT}, 10.0)[-1]
    assert 10.0**2 * task().vehicle.curvature_per_m(fast.steering_rad) == pytest.approx(-5.2)
    assert hold(keyboard, {HOLD}, 10.0)[-1] == Command()
    assert keyboard.command(set(), 10.0, DRIVE) is None


def test_the_go_key_drives_up_to_cruise_and_the_brake_key_wins():
    keyboard = Keyboard(task(), 6.0, 0.4)
    assert keyboard.command({GO}, 0.0, DRIVE).throttle == 0.4
    assert keyboard.command({GO}, 12.0, DRIVE).throttle == 0
    assert keyboard.command({GO}, -4.0, REVERSE).throttle == 0
    both = keyboard.command({GO, BRAKE}, 5.0, DRIVE)
    assert both.throttle == 0 < both.brake_nm

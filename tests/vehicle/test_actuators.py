import math

import numpy as np
import pytest

from iliar.vehicle.actuators import Actuators
from iliar.vehicle.messages import Command
from tests.driving import configured


def response(command, overrides=""):
    """Row N is what acts from N hundredths of a second after the one command."""
    actuators = Actuators(configured(overrides).vehicle)
    actuators.send(command, 0.0)
    return np.array([actuators.advance(tick / 100, 0.01) for tick in range(200)])


def test_nothing_acts_until_the_latency_has_passed():
    acting = response(Command(0.1, 0.5))
    assert not acting[:45].any()
    assert acting[45].tolist() == [0.1, 0.5, 0, 0]


def test_steering_keeps_to_its_rate_and_lock_and_holds():
    steering_rad = response(Command(50.0))[:, 0]
    assert np.diff(steering_rad).max() == pytest.approx(math.radians(800) / 100, rel=1e-4)
    assert steering_rad[-1] == 10.05


def test_pedals_lapse_and_then_the_watchdog_brakes():
    acting = response(Command(throttle=0.5))
    assert acting[69, 1:3].tolist() == [0.5, 0]
    assert acting[70, 1:3].tolist() == [0, 0]
    assert acting[75, 1:3].tolist() == [0, 4000]


def test_a_command_that_is_not_finite_is_dropped():
    assert not response(Command(math.nan, 1.0))[:, :2].any()


def test_the_rovers_servo_has_its_delay_and_time_constant():
    steering_rad = response(Command(0.2), "vehicle=rover")[:, 0]
    assert steering_rad[14] == 0
    assert steering_rad[14 + 25] == pytest.approx(0.2 * (1 - 1 / math.e))

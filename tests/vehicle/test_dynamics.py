import math

import numpy as np
import pytest

from iliar.vehicle.dynamics import advance
from iliar.vehicle.messages import REVERSE, Command, State
from tests.driving import configured


def settle(steering_rad, speed_mps, overrides=""):
    vehicle, state = configured(overrides).vehicle, State(speed_mps=speed_mps)
    for _ in range(300):
        state = advance(vehicle, state, Command(steering_rad), 0.01)._replace(speed_mps=speed_mps)
    return state


@pytest.mark.parametrize("speed_mps", [1.0, 3.0, 10.0])
@pytest.mark.parametrize("steering_rad", [1.0, -1.0])
def test_a_gentle_turn_is_the_bicycles_and_positive_is_left(steering_rad, speed_mps):
    state = settle(steering_rad, speed_mps)
    expected_radps = speed_mps * math.tan(steering_rad / 17.3) / 2.65
    assert state.yaw_rate_radps == pytest.approx(expected_radps, rel=0.04)
    assert state.y_m * steering_rad > 0


@pytest.mark.parametrize("friction", [1.0, 0.5])
def test_the_tyres_saturate(friction):
    state = settle(6.0, 20.0, f"vehicle.friction={friction}")
    assert 0.75 < state.speed_mps * state.yaw_rate_radps / (9.81 * friction) <= 1


def test_reversing_with_left_lock_turns_the_nose_right():
    state = State()
    for _ in range(200):
        state = advance(configured().vehicle, state, Command(3.0, 0.3, gear=REVERSE), 0.01)
    assert state.x_m < 0 and state.heading_rad < 0


def test_random_commands_never_blow_up():
    rng, state = np.random.default_rng(0), State(speed_mps=30.0)
    for _ in range(60):
        command = Command(rng.uniform(-10, 10), rng.random(), 8000 * (rng.random() < 0.3))
        for _ in range(50):
            state = advance(configured().vehicle, state, command, 0.01)
        assert abs(state.speed_mps) < 60 and abs(state.yaw_rate_radps) < 10


def test_a_differential_drive_turns_at_speed_times_curvature_up_to_its_limit():
    rover = "vehicle=rover_differential"
    state = settle(math.atan(0.5 * 0.4), 5.0, rover)
    assert (state.yaw_rate_radps, state.lateral_speed_mps) == pytest.approx(
        (5.0 * 0.4, 0), rel=1e-3
    )
    assert settle(-1.2, 5.0, rover).yaw_rate_radps == -3.0

import numpy as np
import pytest

from iliar.sim.sensors import PoseSensor
from iliar.vehicle.messages import State
from tests.driving import configured


def readings(overrides, count=60, seed=0):
    """Of a car whose x and speed are the number of the step."""
    sensor = PoseSensor(configured(overrides).sensors, seed)
    return np.array([sensor.read(i / 20, State(i, 0, 0, i)) for i in range(count)])


def test_by_default_it_tells_the_truth():
    assert readings("").tolist() == [[i, 0, 0, i, 0, 0] for i in range(60)]


def test_a_slow_fix_is_held_while_the_speed_stays_fresh():
    seen = readings("sensors.position_rate_hz=1")
    assert seen[:, 0].tolist() == [i // 20 * 20 for i in range(60)]
    assert seen[:, 3].tolist() == list(range(60))


def test_a_rate_that_does_not_divide_the_control_rate_is_kept_on_average():
    assert len(set(readings("sensors.position_rate_hz=7", 200)[:, 0])) == 70


def test_a_late_fix_is_the_pose_of_that_long_ago():
    assert readings("sensors.position_delay_s=0.2")[:, 0].tolist() == [0] * 4 + list(range(56))


def test_noise_has_the_size_asked_and_follows_the_seed():
    keys = "sensors.position_noise_m=0.5 sensors.heading_noise_rad=0.1"
    seen = readings(keys, 2000)
    assert seen[:, 1:3].std(axis=0) == pytest.approx([0.5, 0.1], rel=0.06)
    assert (readings(keys) == seen[:60]).all() and (readings(keys, seed=1) != seen[:60]).any()

import numpy as np
import pytest

from iliar.control.speed import SpeedProfile, hold_speed
from iliar.road.circuits import load_circuit
from tests.driving import task


@pytest.mark.parametrize("circuit", ["circuit3", "random:1", "random:2"])
def test_the_profile_keeps_every_limit_across_the_start_line(circuit):
    road, driving = load_circuit(circuit), task("driving.cruise_mps=20").driving
    along_m = np.arange(0, 1.2 * road.length_m, 0.5)
    speed_mps = SpeedProfile(road, driving).at(along_m)
    assert 12 < speed_mps.max() <= 20 + 1e-6
    assert 2.5 < (speed_mps**2 * np.abs(road.sample(along_m).curvature_per_m)).max() <= 4
    acceleration_mps2 = np.diff(speed_mps**2) / (2 * 0.5)
    assert acceleration_mps2.min() >= -5 and acceleration_mps2.max() <= 3


@pytest.mark.parametrize(("target_mps", "expected_mps2"), [(11, 1), (9, -1), (30, 3), (0, -5)])
def test_speed_control_is_proportional_within_the_limits(target_mps, expected_mps2):
    command = hold_speed(task(), 0.0, 10.0, target_mps, gain_per_s=1.0)
    next_mps = task().vehicle.next_speed_mps(command, 10.0, 0.01)
    assert next_mps == pytest.approx(10 + expected_mps2 * 0.01)

import math

import pytest

from benchmarks.gazebo_agreement import (
    MANOEUVRES,
    PLAIN_SCENE,
    both_simulators,
    edge_gaps_px,
    motion_errors,
)
from iliar.vehicle.messages import Command


@pytest.fixture(scope="module")
def sims():
    with both_simulators([*PLAIN_SCENE, "circuit=circuit2"]) as both:
        yield both


def test_road_edges_fall_within_two_pixels(sims):
    gaps_px = edge_gaps_px(sims, poses=20)
    assert len(gaps_px) > 5000
    assert gaps_px.max() <= 2


@pytest.mark.parametrize("name", MANOEUVRES)
def test_speed_and_yaw_rate_agree(sims, name):
    assert max(motion_errors(sims, MANOEUVRES[name])) < 0.1


def test_a_small_rover_agrees_too():
    with both_simulators(["vehicle=rover", "circuit=circuit1"]) as both:
        slalom = (2, 6, lambda time_s: Command(0.4 * math.sin(2 * time_s), 0.3))
        stop = (0, 4, lambda time_s: Command(0.2, 1, 3 * (time_s > 2)))
        assert max(*motion_errors(both, slalom), *motion_errors(both, stop)) < 0.1


def test_both_follow_a_changed_vehicle():
    changes = ["vehicle.wheelbase_m=3.4", "vehicle.mass_kg=2500", "vehicle.latency_s=0.1"]
    with both_simulators([*changes, "vehicle.friction=0.5", "circuit=circuit1"]) as both:
        for name in ("full throttle", "emergency stop", "full lock"):
            assert max(motion_errors(both, MANOEUVRES[name])) < 0.1, name

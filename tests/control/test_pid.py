import math

import numpy as np
import pytest

from iliar.control.pid import BlindPid, Gains, PidSteering
from iliar.road.path import Tracker
from tests.driving import circle, configured, laps, straight, task


def pushes_mps2(ctes_m, speed_mps=10.0, **gains):
    """The sideways acceleration that it steers for, at 20 Hz."""
    gains = dict.fromkeys(Gains.model_fields, 0.0) | gains
    pid = PidSteering(task().vehicle, Gains(**gains), target_offset_m=0.0)
    wheels_rad = [pid.road_wheel_rad(i / 20, cte_m, speed_mps) for i, cte_m in enumerate(ctes_m)]
    return np.tan(wheels_rad) / 2.65 * max(speed_mps, 2.65) ** 2


def test_each_term_alone():
    assert pushes_mps2([1.0], kp=2.0) == pytest.approx([-2.0])
    assert pushes_mps2([1.0, 1.1], kd=1.0) == pytest.approx([0.0, -2.0])
    assert pushes_mps2([1.0] * 22, ki=0.5, max_integral_mps2=9)[-1] == pytest.approx(-0.5)


def test_the_filter_quietens_the_derivative_of_noise():
    noise_m = np.random.default_rng(0).normal(0, 0.05, 500)
    filtered = pushes_mps2(noise_m, kd=1.0, derivative_filter_s=0.2)
    assert filtered.std() < 0.25 * pushes_mps2(noise_m, kd=1.0).std()


def test_the_integral_does_not_wind_up():
    long_error_m = [3.0] * 400 + [0.0]
    assert pushes_mps2(long_error_m, ki=1.0, max_integral_mps2=0.5)[-1] == pytest.approx(-0.5)
    assert pushes_mps2(long_error_m, 0.0, ki=1.0, max_integral_mps2=9)[-1] == 0  # standing
    assert pushes_mps2(long_error_m, 3.0, kp=9.0, ki=1.0, max_integral_mps2=9)[-1] == 0  # full lock


@pytest.mark.parametrize("time_s", [1.0, 0.5, 60.0])
def test_a_clock_that_stands_or_jumps_gives_no_kick(time_s):
    pid = BlindPid(task(), **configured("controller=pid").controller.arguments)
    pid.command(1.0, 1.0, 5.0)
    assert pid.command(time_s, 0.0, 5.0).steering_rad == 0


def test_it_settles_at_the_target_offset():
    log = laps("controller=pid controller.target_offset_m=2 laps=0.7", straight())
    assert log["cte_m"][-1] == pytest.approx(2, abs=0.15)


def test_from_cte_and_speed_alone_it_takes_a_hairpin():
    config, road = configured("controller=pid"), circle(8.0)
    pid, tracker = BlindPid(task(), **config.controller.arguments), Tracker(road)
    sim = config.build_sim(config.build_world(road, 0))
    for _ in range(400):
        here = tracker.update(*sim.state[:3])
        assert abs(here.cte_m) < 2.5
        sim.step(pid.command(sim.time_s, here.cte_m, sim.state.speed_mps), 0.05)
    assert here.progress_m > road.length_m
    assert pid.command(sim.time_s, math.nan, 3.0) == (0, 0, 8000, 0)

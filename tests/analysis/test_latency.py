from pathlib import Path

import numpy as np
import pytest

from iliar.analysis.latency import Latency, Response, estimate_latency, verdict, with_remedy
from iliar.analysis.scores import score_drives
from tests.driving import circle, configured, laps, straight

CAR = configured().vehicle


def response_to(delay_s):
    """Of a car whose controller believes in 0.45 s."""
    keys = f"controller=pure_pursuit controller.latency_s=0.45 vehicle.latency_s={delay_s}"
    return Response.of(laps(f"{keys} circuit=circuit3 laps=0.25"))


@pytest.mark.parametrize("delay_s", [0.1, 0.23, 0.45, 0.62, 0.8])
def test_a_planted_delay_is_recovered(delay_s):
    latency = estimate_latency([response_to(delay_s)], CAR, 0.45)
    assert latency.delay_s == pytest.approx(delay_s, abs=0.05)
    assert latency.configured_is_wrong == (delay_s != 0.45)
    assert ("is wrong" in verdict(latency)) == (delay_s != 0.45)


def test_a_car_that_weaves_near_its_grip_does_not_mislead_it():
    keys = "controller=pure_pursuit controller.latency_s=0.45 vehicle.latency_s=0.7"
    latency = estimate_latency([Response.of(laps(keys))], CAR, 0.45)
    assert latency.delay_s == pytest.approx(0.7, abs=0.05)


def test_a_noisy_biased_gyro_and_a_wrong_steering_ratio_do_not_mislead_it():
    response = response_to(0.7)
    noise_radps = np.random.default_rng(0).normal(0.03, 0.02, len(response.time_s))
    response = response._replace(
        steering_rad=0.7 * response.steering_rad + 0.2,
        yaw_rate_radps=response.yaw_rate_radps + noise_radps,
    )
    assert estimate_latency([response], CAR, 0.45).delay_s == pytest.approx(0.7, abs=0.05)


@pytest.mark.parametrize("rover", ["rover", "rover_differential"])
def test_a_slow_servo_at_its_rate_limit_is_told_from_the_delay(rover):
    keys = f"vehicle={rover} controller=pure_pursuit sensors.position_rate_hz=1"
    response = Response.of(laps(keys, circle(4.0)))
    latency = estimate_latency([response], configured(keys).vehicle, 0.15)
    assert (latency.delay_s, latency.lag_s) == pytest.approx((0.15, 0.25), abs=0.03)


def test_no_figure_is_given_without_evidence():
    assert (
        estimate_latency([Response.of(laps("controller=stanley", straight()))], CAR, 0.45) is None
    )
    response = response_to(0.45)
    unrelated = response._replace(yaw_rate_radps=response.yaw_rate_radps[::-1])
    too_late = response._replace(time_s=response.time_s + 1.3)
    too_short = Response(*(column[:50] for column in response))
    for useless in (unrelated, too_late, too_short):
        assert estimate_latency([useless], CAR, 0.45) is None


def advice(keys, latency):
    config = configured(keys)
    late_fix_s = config.sensors.position_delay_s
    return verdict(with_remedy(latency, config.controller, config.driving.cruise_mps, late_fix_s))


def test_following_the_advice_on_an_unknown_delay_helps():
    keys = "controller=pure_pursuit stress.extra_delay_s=0.3 circuit=circuit3 laps=0.25"
    before = laps(keys)
    said = advice(keys, estimate_latency([Response.of(before)], CAR, 0.45))
    after = laps(f"{keys} {said.split()[-1].rstrip('.')}")
    assert score_drives([after])["cte_rms_m"] < score_drives([before])["cte_rms_m"] / 3


@pytest.mark.parametrize(
    ("keys", "remedy"),
    [
        ("controller=autopilot controller.model_path={run}", "set driving.cruise_mps=6, or train"),
        ("controller=pid", "cannot compensate"),
        ("controller=stanley sensors.position_delay_s=0.1", "set controller.latency_s=0.85"),
    ],
)
def test_the_advice_suits_the_controller_and_never_delays_the_simulated_car(keys, remedy):
    late = Latency(0.75, 0.75, 0.75, 0.04, 1.0, configured_s=0.45, configured_is_wrong=True)
    said = advice(keys.format(run=Path(__file__).parents[1] / "stored/run_v1"), late)
    assert remedy in said and "vehicle.latency_s" not in said

import math
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from iliar.analysis.scores import score_drives
from iliar.control.base import Observation
from iliar.control.pure_pursuit import pursuit_curvature_per_m
from iliar.errors import UserError
from iliar.road.circuits import load_circuit
from iliar.vehicle.messages import State
from tests.driving import configured, laps, straight

COURSE = Path(__file__).parents[2] / "benchmarks" / "pursuit" / "course.csv"
PLAIN = "controller=pure_pursuit controller.latency_s=0 controller.lookahead_gain_s=0"


@given(st.floats(1, 100), st.floats(0.4, 3), st.sampled_from([1, -1]))
def test_the_arc_passes_through_the_goal(radius_m, angle_rad, side):
    goal = radius_m * math.sin(angle_rad), side * radius_m * (1 - math.cos(angle_rad))
    assert pursuit_curvature_per_m(*goal) == pytest.approx(side / radius_m)


def test_the_goals_distance_has_a_floor():
    assert pursuit_curvature_per_m(0.0, 0.09) == pytest.approx(2.0)
    assert pursuit_curvature_per_m(0.0, 0.0) == 0


def test_the_goal_lies_between_waypoints_and_progress_never_goes_back():
    pursuit = configured(f"{PLAIN} controller.min_lookahead_m=7.13").build_controller(straight())
    for time_s, x_m, ahead_m in ((0.0, 20.0, 7.13), (0.05, 19.0, 8.13), (0.1, 21.0, 7.13)):
        steering_rad = pursuit.step(Observation(time_s, 5, State(x_m, 1, 0, 5))).command[0]
        assert steering_rad == pytest.approx(17.3 * math.atan(2.65 * -2 / (ahead_m**2 + 1)))


def test_the_look_ahead_grows_with_speed_between_its_bounds():
    pursuit = configured("controller=pure_pursuit").build_controller(straight())
    assert [pursuit.lookahead_m(v) for v in (-3, 0, 10, 99)] == [2.65, 2.65, 7.65, 30]
    with pytest.raises(UserError, match="max_lookahead_m"):
        configured(f"{PLAIN} controller.min_lookahead_m=40").build_controller(straight())


def rover_scores(lookahead_m, overrides=""):
    keys = f"vehicle=rover {PLAIN} controller.min_lookahead_m={lookahead_m} {overrides}"
    return score_drives([laps(f"{keys} laps=0.6", load_circuit(str(COURSE)))])


def test_without_lag_shorter_is_better_and_longer_cuts_corners():
    no_lag = "vehicle.latency_s=0 vehicle.steering_time_constant_s=0"
    runs = [rover_scores(lookahead_m, no_lag) for lookahead_m in (0.7, 2, 5)]
    assert (np.diff([run["cte_rms_m"] for run in runs]) > 0).all()
    assert runs[-1]["driven_m"] < 0.98 * runs[-1]["distance_m"]


def test_with_lag_the_best_is_in_between_and_a_slow_fix_spoils_it():
    short, best, long = (rover_scores(lookahead_m)["cte_rms_m"] for lookahead_m in (0.7, 2, 5))
    assert 3 * best < min(short, long)
    assert rover_scores(2, "sensors.position_rate_hz=1")["cte_rms_m"] > 5 * best

import math

import numpy as np
import pytest

from iliar.analysis.drive_log import STEP_TYPE, DriveLog
from iliar.analysis.scores import score_drives, summary_table
from tests.driving import straight


def made_drive(duration_s, cte_m, departures=0, finished=True):
    """At 5 m/s along a road of 300 m."""
    steps = np.zeros(20 * duration_s + 1, STEP_TYPE)
    steps["time_s"] = np.arange(len(steps)) / 20
    steps["progress_m"] = steps["x_m"] = 5 * steps["time_s"]
    steps["steering_rad"] = 0.1 * steps["time_s"]
    steps["speed_mps"], steps["yaw_rate_radps"], steps["cte_m"] = 5, -0.2, cte_m
    steps["controller_s"] = 0.002
    steps["departed"][10 : 10 + departures] = 1
    return DriveLog(straight(), steps, finished)


def test_totals_weigh_every_step_alike():
    scores = score_drives([made_drive(60, 0.1, departures=2), made_drive(20, -0.5)])
    expected = {
        "laps": 1.33,
        "distance_m": 400,
        "mean_speed_mps": 5,
        "departures": 2,
        "autonomy": 100 * (1 - 6 * 2 / 80),
        "cte_rms_m": math.sqrt((1201 * 0.1**2 + 401 * 0.5**2) / 1602),
        "cte_max_m": 0.5,
        "steering_rate_rms_radps": 0.1,
        "lateral_acceleration_max_mps2": 1.0,
        "controller_time_mean_ms": 2.0,
    }
    assert {key: scores[key] for key in expected} == pytest.approx(expected)
    assert [row["autonomy"] for row in scores["circuits"]] == pytest.approx([80, 100])


def test_being_put_back_is_neither_driving_nor_acceleration():
    drive = made_drive(10, 0.0, departures=1)
    drive["y_m"][:11], drive["lateral_speed_mps"][:11] = 5.0, 3.0
    scores = score_drives([drive])
    assert scores["driven_m"] == pytest.approx(49.75)
    assert scores["lateral_acceleration_max_mps2"] == pytest.approx(1.0)


def test_a_drive_of_one_step_has_finite_scores_and_says_it_did_not_finish():
    scores = score_drives([made_drive(0, 0.0, finished=False)])
    assert np.isfinite([value for key, value in scores.items() if key != "circuits"]).all()
    assert "did not finish" in summary_table(scores)

"""What every expert must do, whatever its steering law."""

import itertools
import math

import numpy as np
import pytest

from iliar.analysis.drive_log import COLUMNS
from iliar.analysis.scores import score_drives
from iliar.control.base import Observation
from iliar.control.turning import warn_if_too_tight
from iliar.road.circuits import load_circuit
from iliar.road.fit import fit_road
from iliar.sim.loop import drive
from iliar.vehicle.messages import REVERSE, State
from tests.driving import circle, configured, figure_of_eight, laps, rms, straight

EXPERTS = ["mpc", "pure_pursuit", "stanley", "pid"]
CTE_RMS_M = {"mpc": 0.08, "pure_pursuit": 0.1, "stanley": 0.1, "pid": 1.4}
every_expert = pytest.mark.parametrize("expert", EXPERTS)


@every_expert
def test_it_takes_chicanes_and_a_hairpin_from_a_standstill(expert):
    log = laps(f"controller={expert} circuit=circuit3 laps=0.3")
    scores = score_drives([log])
    assert scores["finished"] and scores["departures"] == scores["controller_fallbacks"] == 0
    assert scores["cte_rms_m"] < CTE_RMS_M[expert]
    assert scores["mean_speed_mps"] > (6.5 if expert == "pid" else 8)
    assert scores["lateral_acceleration_max_mps2"] <= 4
    assert not (log["throttle"] * log["brake_nm"]).any()
    assert log["brake_nm"].any()


@every_expert
def test_it_keeps_its_branch_at_a_crossing(expert):
    log = laps(f"controller={expert} laps=0.7", figure_of_eight())
    assert log.finished and not log["departed"].any()
    assert np.abs(np.diff(log["progress_m"])).max() < 1


@every_expert
@pytest.mark.parametrize(
    "start", ["start.heading_deg=180", "start.heading_deg=-100", "start.offset_m=4"]
)
def test_it_recovers_from_a_bad_start_without_leaving_the_road(expert, start):
    log = laps(f"controller={expert} {start} laps=0.4", straight())
    assert log.finished and not log["departed"].any()
    assert abs(log["cte_m"][-1]) < 0.5
    assert all(np.isfinite(log[name]).all() for name in COLUMNS if name != "confidence")
    if "180" in start:
        assert (log["gear"] == REVERSE).any()


def test_a_car_with_no_room_to_turn_stays_on_the_road(caplog):
    alley = fit_road([(0, 0), (100, 0)], 1.2, 1.2)
    log = laps("controller=stanley start.heading_deg=180", alley)
    assert not log.finished and not log["departed"].any()
    assert "no headway" in caplog.text


@every_expert
def test_it_stops_at_the_end_of_an_open_path_with_repeated_points(expert):
    road = fit_road([(0, 0), (0, 0), (30, 0), (30, 0), (30, 0), (60, 5), (90, 25), (90, 25)])
    config = configured(f"controller={expert}")
    sim = config.build_sim(config.build_world(road, 0))
    steps = list(itertools.islice(drive(sim, config.build_controller(road)), 520))
    assert not any(step.departed for step in steps)
    assert 0 <= steps[-1].projection.progress_m - road.length_m < 2
    assert abs(steps[-1].state.speed_mps) < 0.05


@every_expert
def test_without_a_pose_it_brakes_and_with_one_again_it_drives(expert):
    controller = configured(f"controller={expert}").build_controller(straight())
    lost = State(math.nan, math.nan, math.nan, 5.0)
    decisions = [controller.step(Observation(tick / 20, 5.0, lost)) for tick in range(40)]
    assert all(each.fallback and np.isfinite(each.command).all() for each in decisions)
    assert decisions[-1].command.brake_nm > 0 and decisions[-1].command.throttle == 0
    found = State(10.0, 0.0, 0.0, 1.0)
    decisions = [controller.step(Observation(2 + tick / 20, 1.0, found)) for tick in range(20)]
    assert not decisions[-1].fallback and decisions[-1].command.throttle > 0


@every_expert
@pytest.mark.parametrize("rover", ["rover", "rover_differential"])
def test_it_drives_a_rover_round_a_small_circle(expert, rover):
    log = laps(f"controller={expert} vehicle={rover}", circle(4.0))
    assert log.finished and rms(log["cte_m"]) < (1.2 if expert == "pid" else 0.1)


def test_a_corner_that_is_too_tight_is_named_up_front(caplog):
    warn_if_too_tight(circle(4.2), configured().vehicle)
    assert not caplog.text
    warn_if_too_tight(circle(3.0), configured().vehicle)
    assert "radius 3.0" in caplog.text and "4.04 m" in caplog.text


@pytest.mark.parametrize("expert", ["pure_pursuit", "stanley"])
def test_it_laps_suzuka(expert, real_data):
    road = load_circuit(str(real_data / "circuits" / "Suzuka.csv"))
    scores = score_drives([laps(f"controller={expert} sim.step_s=0.02", road)])
    assert scores["finished"] and scores["departures"] == 0
    assert scores["cte_rms_m"] <= 0.35 and scores["mean_speed_mps"] >= 8

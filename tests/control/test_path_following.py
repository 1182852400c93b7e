"""The autopilot with a network that sees the line exactly, so that only its driving is tested."""

import math

import numpy as np
import pytest

from iliar.analysis.scores import score_drives
from iliar.control.autopilot import UNSURE
from iliar.control.knock_check import KNOCKED
from iliar.control.policy import Prediction
from iliar.control.safe_stop import SafeStop
from iliar.recording.line_ahead import frame_geometry
from iliar.road.circuits import load_circuit
from iliar.workflows.evaluate import check_controller, run_laps
from tests.control.test_autopilot import constant, model
from tests.driving import circle, configured

SMALL = "camera.width_px=32 camera.height_px=32"


@pytest.fixture(scope="module")
def path_model(tmp_path_factory):
    nodes = [constant("output", 0.0), constant("path", [0, 0], [50, 0])]
    return model(tmp_path_factory.mktemp("path") / "m.onnx", nodes, ["output", "path"])


def drive(path_model, overrides, road, spoil=lambda time_s, path_m: (path_m, 1.0), until_s=60):
    """`spoil` may change the complex points of the path, and gives the confidence."""
    config = configured(f"controller.model_path={path_model} {SMALL} {overrides}")
    autopilot, sims, reasons = config.build_controller(None), [], set()

    def predict(*_):
        if not sims:
            return Prediction(0.0, None, np.array([[0.0, 0], [50, 0]]), 0.0)
        state = sims[0].state
        line = frame_geometry(state, 2.65, road, road.locate(*state[:3]).progress_m).line_ahead_m
        path_m, confidence = spoil(sims[0].time_s, np.array(line).view(complex))
        return Prediction(0.0, None, path_m.view(float).reshape(-1, 2), confidence)

    def carry_on(step, sim):
        sims[:] = [sim]
        reasons.add(step.label.stop_reason)
        return step.time_s < until_s

    autopilot.policy.predict_views = predict
    log = run_laps(config, road, autopilot, carry_on)[0]
    return log, score_drives([log]), reasons - {""}


@pytest.mark.parametrize(
    ("overrides", "limit_m"),
    [
        ("", 0.04),
        ("vehicle.latency_s=0.8", 0.08),
        ("vehicle.steering_ratio=12 vehicle.latency_s=0.1", 0.04),
        ("driving.lane_offset_m=-2.5", 0.2),  # a standing start, and no line in the first frame
        ("driving.cruise_mps=20", 0.1),
    ],
)
def test_one_path_serves_any_delay_ratio_lane_and_speed(path_model, overrides, limit_m):
    road = load_circuit("circuit2")
    log, scores, reasons = drive(path_model, f"laps=0.25 {overrides}", road)
    assert log.finished and not reasons and scores["cte_rms_m"] < limit_m
    assert scores["lateral_acceleration_max_mps2"] < 4.5
    assert log["speed_mps"].max() > (15 if "cruise" in overrides else 9.8)
    from_centre_m = road.locate(log["x_m"][-1], log["y_m"][-1]).cte_m
    assert from_centre_m == pytest.approx(-2.5 if "lane" in overrides else 0, abs=0.15)


def test_a_car_that_loses_the_road_in_a_bend_stops_on_its_line_and_drives_on(path_model):
    def spoil(time_s, path_m):
        return (path_m.conj(), 0.1) if 8 <= time_s < 14 else (path_m, 1.0)

    log, scores, reasons = drive(path_model, "laps=0.6", circle(30.0), spoil)
    assert reasons == {UNSURE} and scores["stops"] == 1 and log.finished
    assert scores["cte_max_m"] < 0.4 and not log["speed_mps"][240:280].any()


@pytest.mark.parametrize(("turn_deg", "ramp_s"), [(25, 0.01), (-12, 0.01), (20, 5)])
def test_turned_cameras_stop_the_car_on_the_road(path_model, turn_deg, ramp_s):
    def spoil(time_s, path_m):
        share = min(max(time_s - 6, 0) / ramp_s, 1)
        return path_m * np.exp(-1j * share * math.radians(turn_deg)), 1.0

    log, scores, reasons = drive(path_model, "", circle(150.0), spoil, until_s=25)
    assert reasons == {KNOCKED} and not scores["departures"] and log["speed_mps"][-1] == 0


def test_a_passing_disagreement_does_not_stop_the_car_for_good(path_model):
    def spoil(time_s, path_m):
        return path_m + 3j * min(max(time_s - 6, 0), 1) * (time_s < 8), 1.0

    log, scores, reasons = drive(path_model, "laps=0.2", circle(150.0), spoil)
    assert reasons == {KNOCKED} and scores["stops"] == 1 and log.finished


def test_falling_confidence_slows_the_car_and_a_brief_doubt_does_not_stop_it():
    stop, shares, reasons = SafeStop(), [], []
    for step, confidence in enumerate([1, 0.6, 0.5, 0.1, 0.1, 0.1, 1, 1, *[0.1, 0.1, 1] * 8]):
        stop.update(step / 20, "", confidence, UNSURE)
        shares.append(stop.speed_share)
        reasons.append(stop.reason)
    assert shares[:3] == pytest.approx([1, 0.75, 0.5])
    assert not any(reasons[:10]) and reasons[-2] == UNSURE


def test_a_steering_ratio_converts_and_each_difference_is_named(tmp_path, caplog):
    setup = configured().build_task().setup.model_dump_json()
    path = model(tmp_path / "m.onnx", [constant("output", 1.73)], ["output"], car_setup=setup)
    other = "vehicle.steering_ratio=12 vehicle.latency_s=0.2 camera.width_px=64 camera.height_px=64"
    config = configured(f"controller.model_path={path} {other}")
    log = run_laps(config, circle(30.0), config.build_controller(None), lambda *_: False)[0]
    assert log["steering_rad"][0] == pytest.approx(1.2)
    with caplog.at_level("WARNING", "iliar"):
        differences = check_controller(config.build_controller(None))
    assert differences == [
        "vehicle.steering_ratio is 12.0, and was 17.3",
        "vehicle.latency_s is 0.2, and was 0.45",
    ]
    assert "; ".join(differences) in caplog.text

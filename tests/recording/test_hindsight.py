import math
from itertools import islice

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from iliar.camera.rig import Frames
from iliar.recording import hindsight
from iliar.recording.chunk import Sample
from iliar.recording.dataset import open_dataset
from iliar.recording.geometry import read_geometry, why_no_path
from iliar.recording.recorder import Recorder, RecorderSettings
from iliar.recording.sidecar import Geometry, Origin
from iliar.road.circuits import load_circuit
from iliar.sim.loop import drive
from iliar.vehicle.messages import Measurements
from tests.chunks import image
from tests.driving import configured
from tests.own_recordings import slalom

SETUP = configured("camera=front_only").build_task().setup
WHEELBASE_M = 2.65
FRAMES = Frames(centre=image(0))


def geometry_of(folder, speed_mps, steering_rad=0.0, time_s=None, poses=None, **origin):
    speed_mps, steering_rad = np.broadcast_arrays(speed_mps, steering_rad)
    time_s = np.arange(len(speed_mps)) / 20 if time_s is None else time_s
    origin = Origin(**{"source": "test", "setup": SETUP} | origin)
    with Recorder(folder, "drive", RecorderSettings(frames_per_chunk=150), origin) as recorder:
        for row, values in enumerate(zip(steering_rad, speed_mps, strict=True)):
            known = poses is not None and np.isfinite(poses[row]).all()
            sample = Sample(Measurements(values[0], speed_mps=values[1]), FRAMES)
            recorder.add(sample, time_s[row], Geometry(tuple(poses[row]) if known else None))
    return read_geometry(open_dataset([folder]))


def known_points(geometry):
    return np.isfinite(geometry.lines_ahead_m[..., 0]).sum(axis=1)


@st.composite
def drives(draw):
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    time_s = np.arange(200) / 20
    speed_mps = np.interp(time_s, np.linspace(0, 10, 6), rng.uniform(-3, 12, 6)).clip(0)
    return time_s, speed_mps, np.interp(time_s, np.linspace(0, 10, 9), rng.normal(0, 1.0, 9))


@given(drives(), st.floats(-1e4, 1e4), st.floats(-7, 7))
@settings(max_examples=25)
def test_a_line_is_even_starts_at_the_car_and_ignores_where_the_drive_was(drive, east_m, turn_rad):
    poses = hindsight.reckon(SETUP, *drive)
    lines_m = hindsight.lines_ahead_m(poses, WHEELBASE_M)
    assert np.abs(lines_m[:, 0]).max() < 1e-6
    spacings_m = np.linalg.norm(np.diff(lines_m, axis=1), axis=2)
    assert spacings_m[np.isfinite(spacings_m)] == pytest.approx(WHEELBASE_M, rel=0.01)
    places_m = (poses[:, 0] + 1j * poses[:, 1]) * np.exp(1j * turn_rad) + east_m
    elsewhere = np.c_[places_m.real, places_m.imag, poses[:, 2] + turn_rad]
    np.testing.assert_allclose(hindsight.lines_ahead_m(elsewhere, WHEELBASE_M), lines_m, atol=1e-5)


@given(drives())
@settings(max_examples=15)
def test_mirrored_steering_gives_the_mirrored_drive(drive):
    time_s, speed_mps, steering_rad = drive
    mirrored = hindsight.reckon(SETUP, time_s, speed_mps, -steering_rad)
    assert mirrored * (1, -1, -1) == pytest.approx(hindsight.reckon(SETUP, *drive))


@given(st.floats(-9, 9).filter(lambda rad: abs(rad) > 0.1))
@settings(max_examples=15)
def test_steady_steering_at_a_crawl_gives_the_bicycles_circle(steering_rad):
    count = 300
    poses = hindsight.reckon(
        SETUP, np.arange(count) / 20, np.full(count, 1.5), np.full(count, steering_rad)
    )
    radius_m = WHEELBASE_M / math.tan(steering_rad / 17.3)
    line_m = hindsight.lines_ahead_m(poses, WHEELBASE_M)[0, :8]
    assert np.hypot(line_m[:, 0], line_m[:, 1] - radius_m) == pytest.approx(abs(radius_m), rel=1e-3)


def test_speed_and_steering_give_the_path_that_the_simulated_car_drove(tmp_path):
    config, road = configured("controller=pure_pursuit"), load_circuit(str(slalom(tmp_path)))
    sim = config.build_sim(config.build_world(road, 0))
    steps = list(islice(drive(sim, config.build_controller(road)), 600))
    values = np.array([(step.state.speed_mps, step.sent.steering_rad) for step in steps]).T
    poses = np.array([step.state[:3] for step in steps])
    truth_m = geometry_of(tmp_path / "a", *values, poses=poses).lines_ahead_m
    assert np.nanmax(np.abs(truth_m[:, 10, 1])) > 5
    assert np.nanmax(np.abs(geometry_of(tmp_path / "b", *values).lines_ahead_m - truth_m)) < 0.1

    prompt = SETUP.model_copy(update={"vehicle": SETUP.vehicle.model_copy(update={"latency_s": 0})})
    early_m = geometry_of(tmp_path / "c", *values, setup=prompt).lines_ahead_m
    assert np.nanmax(np.abs(early_m - truth_m)) > 1


def test_points_past_the_end_or_a_gap_are_unknown_and_a_dropped_frame_is_bridged(tmp_path):
    time_s = np.arange(400) / 20
    time_s[100:] += 0.1
    time_s[200:] += 5
    known = known_points(geometry_of(tmp_path, np.full(400, 10.0), time_s=time_s))
    assert known[[50, 189, 199, 200, 389, 399]].tolist() == [21, 2, 1, 21, 2, 1]


def test_a_standstill_keeps_its_path_whatever_the_wheel_does_meanwhile(tmp_path):
    speed_mps, steering_rad = np.full(400, 10.0), np.zeros(400)
    speed_mps[100:200], steering_rad[110:150] = 0, 5
    lines_m = geometry_of(tmp_path, speed_mps, steering_rad).lines_ahead_m
    assert lines_m[[60, 150], -1] == pytest.approx(np.array([[53, 0]] * 2), abs=1e-3)


@pytest.mark.parametrize("speed_mps", [-2.0, math.nan])
def test_reversing_or_an_unknown_speed_ends_the_path(tmp_path, speed_mps):
    speeds_mps = np.full(400, 10.0)
    speeds_mps[150:200] = speed_mps
    known = known_points(geometry_of(tmp_path, speeds_mps))
    assert known[[0, 149, 150, 199, 200]].tolist() == [21, 1, 0, 0, 21]


@pytest.mark.parametrize(
    "stamps_s",
    [np.arange(300) / 2000, np.arange(300) // 20, np.zeros(300), [None] * 300],
    ids=["copying", "whole seconds", "all the same", "none"],
)
def test_stamps_that_are_not_capture_times_give_way_to_the_rate(tmp_path, stamps_s):
    stamps_s = [stamp if stamp is None else float(stamp) for stamp in stamps_s]
    (run,) = geometry_of(tmp_path, np.full(300, 10.0), time_s=stamps_s).runs
    assert run.poses[-1, 0] == pytest.approx(149.5)


def test_odometry_wins_needs_no_speed_and_ends_where_the_car_was_moved(tmp_path):
    poses = np.c_[np.zeros(400), np.arange(400) / 2, np.full(400, math.pi / 2)]
    poses[200:, 0] += 4
    geometry = geometry_of(tmp_path, np.full(400, math.nan), 3.0, poses=poses)
    assert geometry.lines_ahead_m[0, -1] == pytest.approx([53, 0], abs=1e-4)
    assert known_points(geometry)[[199, 200]].tolist() == [1, 21]


def test_jitter_at_rest_adds_no_distance():
    poses = np.zeros((2000, 3))
    poses[:, :2] = np.random.default_rng(0).normal(0, 0.02, (2000, 2))
    assert hindsight.distances_m(poses)[-1] < 0.3


def test_odometry_that_never_moves_gives_way_to_the_steering(tmp_path):
    geometry = geometry_of(tmp_path, np.full(200, 10.0), 1.0, poses=np.zeros((200, 3)))
    assert geometry.lines_ahead_m[0, 5, 1] > 1


@pytest.mark.parametrize(
    ("speed_mps", "origin", "cause"),
    [
        (math.nan, {}, "conversion.speed_mps"),
        (0.0, {}, "conversion.speed_mps"),
        (10.0, {"setup": None}, "which car"),
        (10.0, {"deliberate_recoveries": True}, "noise"),
    ],
)
def test_it_says_which_fact_is_missing(tmp_path, speed_mps, origin, cause):
    assert known_points(geometry_of(tmp_path, np.full(200, speed_mps), **origin)).max() <= 1
    assert cause in why_no_path(open_dataset([tmp_path]))


def test_a_person_who_took_over_drove_a_path_worth_learning(tmp_path):
    took_over = {"source": "teleop", "deliberate_recoveries": True}
    assert known_points(geometry_of(tmp_path, np.full(200, 10.0), **took_over))[0] == 21
    assert not why_no_path(open_dataset([tmp_path]))

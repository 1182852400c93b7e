import json
import math
import re

import numpy as np
import onnx
import pytest
from onnx import helper

from iliar.analysis.score.verdict import NOT_PROVEN, NOT_READY, READY, judge
from iliar.camera import jpeg
from iliar.camera.rig import Frames
from iliar.config.compose import compose
from iliar.config.score import ScoreConfig
from iliar.errors import UserError
from iliar.recording import seen_pictures
from iliar.recording.chunk import Sample
from iliar.recording.dataset import open_dataset
from iliar.vehicle.messages import Measurements
from iliar.workflows.score import score
from tests.chunks import record
from tests.control.test_autopilot import constant, model
from tests.driving import configured

SETUP = configured("camera=front_only vehicle.latency_s=0").build_task().setup
LABELS_RAD = np.sin(np.arange(300) / 25)


def recording(folder, speed_mps=10.0, setup=SETUP):
    """The brightness of each picture's red tells its steering."""
    rng, samples = np.random.default_rng(0), []
    for label_rad in LABELS_RAD:
        picture = np.full((32, 32, 3), 128 + 50 * label_rad, np.uint8)
        picture[..., 1] = np.kron(rng.integers(60, 200, (8, 8)), np.ones((4, 4)))
        values = Measurements(label_rad, speed_mps=speed_mps)
        samples.append(Sample(values, Frames(centre=jpeg.encode(picture, 98))))
    return record(folder / "data", samples, "<b>lap", setup=setup)


def reader(folder, gain, trained_on=None):
    """A network that steers `gain` times as much as the driver did."""
    nodes = [
        constant("red", 0, dtype=np.int64),
        helper.make_node("Gather", ["forward", "red"], ["plane"], axis=1),
        helper.make_node("ReduceMean", ["plane"], ["mean"], axes=[1, 2, 3], keepdims=0),
        *(constant("middle", 127.5 / 255), constant("scale", gain * 255 / 50)),
        helper.make_node("Sub", ["mean", "middle"], ["share"]),
        helper.make_node("Mul", ["share", "scale"], ["output"]),
    ]
    path = model(folder / "m.onnx", nodes, ["output"])
    if trained_on is not None:
        graph, pictures = onnx.load(path), open_dataset([folder / "data"]).table.picture_crc32
        listed = seen_pictures.describe_seen(pictures.to_numpy()[trained_on])
        helper.set_model_props(graph, {seen_pictures.METADATA_KEY: listed})
        onnx.save(graph, path)
    return path


def scored(folder, *overrides):
    keys = [
        f"model_path={folder / 'm.onnx'}",
        f"data.root={folder / 'data'}",
        f"out={folder / 'o'}",
    ]
    return score(compose(ScoreConfig, [*keys, "report=false", *overrides]))


def test_a_network_that_steers_too_little_is_measured_and_shown_to_fail(tmp_path):
    recording(tmp_path)
    reader(tmp_path, 0.3, trained_on=slice(100))
    metrics = scored(tmp_path, "report=true")
    assert metrics == json.loads((tmp_path / "o/metrics.json").read_text())
    assert metrics["turn_gain"] == pytest.approx(0.3, abs=0.02)
    assert metrics["constant_rmse_rad"] == pytest.approx(LABELS_RAD.std())
    assert metrics["steering_rmse_rad"] == pytest.approx(0.7 * LABELS_RAD.std(), rel=0.05)
    count = metrics["interventions"]
    assert count > metrics["unseen"]["interventions"] > 1 and 0.2 < metrics["offset_rms_m"] < 0.7
    assert metrics["autonomy"] == pytest.approx(100 * (1 - 6 * count / 14.95))
    assert (metrics["trained_share"], metrics["unseen"]["frames"]) == (1 / 3, 200)
    assert metrics["verdict"].startswith(NOT_READY)

    page = (tmp_path / "o/report.html").read_text()
    assert page.count("it strayed to the") == count and "(trained on)" in page
    assert page.count("would not have come back") == metrics["failed_recoveries"] > 0
    assert "image/webp" in page and "<b>lap" not in page
    assert not re.search(r'(src|href)="(?!data:)', page)
    with pytest.raises(UserError, match="overwrite=true"):
        scored(tmp_path)


def test_frames_that_were_trained_on_earn_no_verdict(tmp_path):
    recording(tmp_path)
    reader(tmp_path, 1.0, trained_on=slice(200))
    metrics = scored(tmp_path, "data.exclude=[200-299]", "report=true")
    assert metrics["frames"] == 200 and metrics["turn_gain"] == pytest.approx(1, abs=0.05)
    assert metrics["verdict"].startswith(f"{NOT_PROVEN}. The model was trained on these")


def test_without_a_speed_only_the_steering_is_scored(tmp_path):
    recording(tmp_path, math.nan)
    reader(tmp_path, 1.0)
    metrics = scored(tmp_path, "report=true")
    assert metrics["steering_rmse_rad"] < 0.05
    assert metrics["interventions"] is metrics["autonomy"] is metrics["trained_share"] is None
    assert (
        metrics["verdict"].startswith(NOT_PROVEN) and "conversion.speed_mps" in metrics["verdict"]
    )


def test_chunks_that_name_no_car_are_replayed_with_the_configs(tmp_path):
    recording(tmp_path, setup=None)
    reader(tmp_path, 0.0)
    assert scored(tmp_path)["interventions"] > 1
    assert scored(tmp_path, "vehicle.steering_ratio=5000", "overwrite=true")["interventions"] == 0


def test_bad_input_is_refused_and_leaves_nothing(tmp_path):
    recording(tmp_path)
    with pytest.raises(UserError, match="no model"):
        scored(tmp_path)
    model(tmp_path / "m.onnx", [constant("output", math.nan)], ["output"])
    for override, cause in (("seed=0", "no number"), ("controller=mpc", "iliar evaluate")):
        with pytest.raises(UserError, match=cause):
            scored(tmp_path, override)
    assert not (tmp_path / "o").exists()


@pytest.mark.parametrize(
    ("change", "title"),
    [
        ({}, READY),
        ({"interventions": 1}, READY),
        ({"interventions": 2}, NOT_READY),
        ({"elapsed_s": 20}, NOT_PROVEN),
        ({"elapsed_s": 20, "interventions": 1}, NOT_READY),
        ({"blind_share": 0.2}, NOT_READY),
        ({"turn_gain": 0.3}, NOT_PROVEN),
        ({"turn_gain": None}, NOT_PROVEN),
        ({"smoothed_rmse_rad": 0.5, "interventions": None}, NOT_READY),
    ],
)
def test_the_verdict(change, title):
    good = {"frames": 1200, "interventions": 0, "elapsed_s": 59.95, "blind_share": 0.0}
    good |= {"turn_gain": 0.9, "smoothed_rmse_rad": 0.1, "smoothed_constant_rmse_rad": 0.3}
    assert judge({"trained_share": 0.0, "unseen": good | change}, "").title == title

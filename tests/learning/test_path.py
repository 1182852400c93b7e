import shutil
from pathlib import Path

import numpy as np
import onnx
import pytest
import torch

from iliar.camera import warp
from iliar.config.compose import compose
from iliar.config.training import TrainConfig
from iliar.control.policy import Policy
from iliar.learning import assembly, export
from iliar.learning.checkpoint import load_checkpoint
from iliar.learning.muon import Muon
from iliar.recording.dataset import open_dataset
from iliar.recording.geometry import read_geometry
from iliar.road.circuits import load_circuit
from iliar.workflows.train import train
from tests.driving import configured
from tests.training import TRAIN_ONLY, record, tiny_config
from tests.training_fixtures import data, own_folder, own_store  # noqa: F401

STORED = Path(__file__).parents[1] / "stored"
PLAIN = "augment=none augment.fault_share=0 data.validation_share=0.25"
# A white line on black, which a test can find in a picture.
PAINTED = (
    "circuit=circuit1 variety=0 noise=none camera.width_px=128 camera.height_px=128 frames=80 "
    "episode_frames=20 scene.dash_m=0.02 scene.edge_line_m=0 scene.centre_line_m=0.3"
)


def assembled(root, overrides=""):
    config = compose(TrainConfig, [f"data.root={root}", *overrides.split()])
    return assembly.assemble(config, open_dataset([root]), "test")[:2]


def batch_of(data, rows):  # noqa: F811
    return data._augmented(data.load(rows), np.random.default_rng(0))


def test_after_warping_and_mirroring_the_path_still_lies_on_the_painted_line(tmp_path):
    root = record(tmp_path / "painted", PAINTED)
    keys = f"{PLAIN} augment.warp_share=1 augment.warp_tilt_share=0 augment.mirror_share=0.5"
    network, data = assembled(root, f"{keys} network.downscale=1")  # noqa: F811
    batch, spec, camera = (
        batch_of(data, np.arange(80)),
        network.spec,
        configured().camera.cameras[1],
    )
    points_m = batch.labels["path_xy_m"][:, 3].numpy()
    columns, rows = warp.ground_to_pixels(camera, points_m, (128, 128)).T
    brightest = batch.images[np.arange(80), 3, np.rint(rows - spec.rows.start).astype(int), 20:-20]
    found = brightest.argmax(dim=1).numpy() + 20 + spec.columns.start
    assert columns.std() > 3 and np.median(np.abs(found - columns)) < 1.5
    # Steering follows the path: to the left when the line lies to the left.
    assert np.corrcoef(points_m[:, 1], batch.labels["steering_rad"])[0, 1] > 0.8


def test_a_drive_in_one_lane_is_recorded_from_that_lane_and_is_not_mirrored(tmp_path):
    root = record(tmp_path / "lane", "circuit=circuit1 noise=none driving.lane_offset_m=-2.5")
    network, data = assembled(root, f"{PLAIN} augment.mirror_share=1")  # noqa: F811
    road = configured("circuit=circuit1").build_task(load_circuit("circuit1")).road
    x_m, y_m, _ = read_geometry(data.dataset).poses[-1]
    assert road.locate(x_m, y_m).cte_m == pytest.approx(-2.5, abs=0.2)
    assert data.dataset.table.cte_m.abs().max() < 0.5 and network.spec.setup.lane_offset_m == -2.5
    rows = np.arange(160)
    assert batch_of(data, rows).labels["steering_rad"].numpy() == pytest.approx(data.steering_rad)
    forced = assembled(root, f"{PLAIN} augment.mirror_share=1 augment.mirror_any_line=true")[1]
    assert batch_of(forced, rows).labels["steering_rad"].numpy() == pytest.approx(
        -data.steering_rad
    )


def test_a_picture_without_a_road_teaches_only_no_confidence(data):  # noqa: F811
    loader = assembled(data, "network.size_px=32 augment.fault_share=0.5")[1]
    rng = np.random.default_rng(0)
    batches = [loader._augmented(loader.load(np.arange(40)), rng) for _ in range(12)]
    blind = torch.cat([each.labels["confidence"] == 0 for each in batches])
    assert 0.15 < blind.float().mean() < 0.7
    for name in ("steering_rad", "path_xy_m"):
        assert torch.cat([each.labels[name] for each in batches])[blind].isnan().all()
    assert all(each.images.min() >= 0 and each.images.max() <= 1.001 for each in batches)


def test_the_file_has_a_path_a_calibrated_confidence_and_its_car_in_both_precisions(data):  # noqa: F811
    run = train(tiny_config(data, TRAIN_ONLY))
    export.export_onnx(load_checkpoint(run.best_checkpoint), Path("int8.onnx"), "int8")
    dataset = open_dataset([data])
    held_out = assembled(data, "data.validation_share=0.25 network.size_px=32")[
        1
    ].selection.validation
    for path in (run.model, Path("int8.onnx")):
        policy = Policy(path)
        predictions = [policy.predict(dataset.frames(row)) for row in held_out]
        assert policy.setup == dataset.setups[0] and predictions[0].path_xy_m.shape == (21, 2)
        assert predictions[0].path_xy_m[4, 0] == pytest.approx(4 * 2.65, abs=1.5)
        assert min(each.confidence for each in predictions) > 0.45


def test_the_classic_recipe_has_steering_alone(data):  # noqa: F811
    run = train(tiny_config(data, f"{TRAIN_ONLY} network=classic trainer.max_epochs=1"))
    assert [each.name for each in onnx.load(run.model).graph.output] == ["output"]


def test_muon_takes_an_orthogonal_step_for_hidden_layers_and_resumes():
    torch.manual_seed(0)
    layers = torch.nn.Sequential(
        torch.nn.Conv2d(2, 8, 3), torch.nn.Flatten(), torch.nn.Linear(8, 8)
    )
    optimizer, before = Muon(layers.parameters(), lr=0.01), layers[0].weight.detach().clone()
    layers(torch.randn(32, 2, 3, 3)).square().mean().backward()
    # A gradient that is twenty times as strong in one direction as in another.
    layers[0].weight.grad = (torch.linspace(1, 20, 8)[:, None] * torch.eye(8, 18)).view(8, 2, 3, 3)
    optimizer.step()
    strengths = torch.linalg.svdvals((layers[0].weight.detach() - before).flatten(1))
    assert strengths.max() < 2 * strengths.min()
    again = Muon(layers.parameters(), lr=0.01)
    again.load_state_dict(optimizer.state_dict())
    assert (
        "momentum" in again.state[layers[0].weight] and "exp_avg" in again.state[layers[2].weight]
    )


def test_the_stored_samples_of_version_2_open_whole():
    dataset = open_dataset([shutil.copytree(STORED / "chunks_v2", Path("chunks"))])
    geometry = read_geometry(dataset)
    assert dataset.damage == [] and dataset.setups[0].symmetric
    assert all(
        np.isfinite(each).all()
        for each in (geometry.poses, geometry.lines_ahead_m, geometry.mounts)
    )
    assert geometry.lines_ahead_m[0, 1] == pytest.approx([2.65, 0], abs=0.01)


@pytest.mark.parametrize("version", ["checkpoint_v2", "checkpoint_v3"])
def test_a_stored_checkpoint_exports_the_network_that_it_did_then(version):
    checkpoint = load_checkpoint(STORED / version / "best.ckpt")
    export.export_onnx(checkpoint, Path("again.onnx"))
    then, now = (Policy(path) for path in (STORED / version / "model.onnx", Path("again.onnx")))
    assert then.setup == now.setup is not None
    for old, new in zip(
        *(each.predict(*checkpoint.samples[0]) for each in (then, now)), strict=True
    ):
        assert new == pytest.approx(old, abs=1e-3)


def test_muon_drops_the_faded_momentum_of_a_dead_unit():
    torch.manual_seed(0)
    layers = torch.nn.Sequential(torch.nn.Linear(16, 8), torch.nn.Linear(8, 2))
    weights = torch.nn.init.zeros_(layers[0].weight)
    weights.grad = torch.randn(8, 16) * torch.tensor([1e-40, 1e-20, *[1.0] * 6])[:, None]
    Muon(layers.parameters(), lr=0.01).step()
    assert not weights[:2].any() and weights[2:].all()


def test_muon_takes_the_same_step_when_fp16_scales_the_loss():
    def stepped(scale):
        torch.manual_seed(0)
        layers = torch.nn.Sequential(torch.nn.Linear(4, 8), torch.nn.Linear(8, 2))
        optimizer, scaler = Muon(layers.parameters(), lr=0.01), torch.GradScaler("cpu", scale)
        scaler.scale(layers(torch.randn(16, 4)).square().mean()).backward()
        scaler.step(optimizer)
        return layers.state_dict(), optimizer.state[layers[0].weight]["momentum"]

    torch.testing.assert_close(stepped(1024.0), stepped(1.0))

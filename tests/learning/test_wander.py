"""A person's swerves leave the labels, and their lane and a steady drive's line stay."""

from pathlib import Path

import numpy as np
import pytest
import torch

from iliar.learning import training, wander
from iliar.learning.assembly import assemble
from iliar.learning.outputs import LineAhead
from iliar.learning.predicted_paths import validation_path_r2
from iliar.learning.run_folder import RunFolder
from iliar.recording.dataset import open_dataset
from iliar.recording.geometry import read_geometry
from tests.chunks import record, sample
from tests.driving import configured
from tests.training import TRAIN_ONLY, assert_same_training, tiny_config
from tests.training_fixtures import data, own_folder, own_store  # noqa: F401

SETUP = configured("camera=front_only").build_task().setup
FRAMES, MIDDLE = 1200, np.s_[300:800]


def weaving(folder, swing_rad, frames=FRAMES):
    """A car that weaves about a straight line, once in eight seconds."""
    steering_rad = swing_rad * np.cos(2 * np.pi * np.arange(frames) / 160)
    samples = [
        sample(n, steering_rad[n], np.nan, cameras=1, size_px=(32, 32)) for n in range(frames)
    ]
    record(folder, samples, setup=SETUP)
    return folder


def straight_line_m(geometry, left_m):
    """What a network would see if it knew the line, or one `left_m` beside it."""
    poses = geometry.runs[0].poses
    places_m = poses[:, 0] + 1j * poses[:, 1]
    along = np.exp(1j * np.arctan(np.polyfit(poses[:, 0], poses[:, 1], 1)[0]))
    across_m = (places_m / along).imag
    ahead_m = SETUP.vehicle.wheelbase_m * np.arange(geometry.lines_ahead_m.shape[1])
    points_m = ahead_m + 1j * (across_m.mean() + left_m - across_m[:, None])
    points_m *= along * np.exp(-1j * poses[:, 2:])
    return np.stack([points_m.real, points_m.imag], axis=-1)


@pytest.mark.parametrize("left_m", [0.0, 1.5])
def test_labels_move_onto_the_line_about_which_the_driver_weaves(tmp_path, left_m):
    root = weaving(tmp_path / "own", 0.3)
    module = assemble(tiny_config(root), open_dataset([root]), "test")[1]
    geometry, held_out = read_geometry(module.dataset), module.selection.validation
    rows = np.intersect1d(module.selection.train, np.arange(FRAMES)[MIDDLE])
    line_m = straight_line_m(geometry, 0.0)[rows, :, 1]
    recorded, validation = module.load(rows).labels, module.load(held_out).labels
    for _ in range(2):  # a second move replaces the first
        module.move_line(wander.corrections_m(geometry, straight_line_m(geometry, left_m)))
    moved = module.load(rows).labels

    before_m, after_m = (
        each[LineAhead.name][..., 1].numpy() - line_m for each in (recorded, moved)
    )
    assert before_m.std() > 0.3 and np.abs(after_m).max() < 0.1
    # The driver steered into each swerve; the new label steers back to the line.
    assert np.corrcoef(moved["steering_rad"], line_m[:, 4])[0, 1] > 0.8
    torch.testing.assert_close(module.load(held_out).labels, validation, equal_nan=True)


def test_a_steady_drive_keeps_its_labels(tmp_path):
    root = weaving(tmp_path / "own", 0.01)
    module = assemble(tiny_config(root), open_dataset([root]), "test")[1]
    geometry, recorded = read_geometry(module.dataset), module.load(np.arange(FRAMES)).labels
    module.move_line(np.ones(geometry.lines_ahead_m.shape[:2], np.float32))
    module.move_line(wander.corrections_m(geometry, straight_line_m(geometry, 0.0)))
    labels = module.load(np.arange(FRAMES)).labels
    torch.testing.assert_close(labels, recorded, rtol=0, atol=0, equal_nan=True)


@pytest.mark.parametrize("keys", ["", "augment.warp_share=0", "network.path=false"])
def test_only_a_persons_drive_with_warps_and_a_path_is_changed(tmp_path, data, keys):  # noqa: F811
    def removes_wander(root):
        return assemble(tiny_config(root, keys), open_dataset([root]), "test")[1].removes_wander

    assert removes_wander(weaving(tmp_path / "own", 0.3, 400)) == (not keys)
    assert not removes_wander(data)


def test_a_resumed_run_moves_its_labels_as_an_unbroken_one(tmp_path):
    root = weaving(tmp_path / "own", 2.0, 400)
    keys = f"{TRAIN_ONLY} trainer.max_epochs=5 +trainer.limit_train_batches=4"

    def fit(out, more=""):
        config, run = tiny_config(root, f"{keys} {more}"), RunFolder(Path(out))
        with training.prepare(config, open_dataset([root]), run, "a run") as job:
            job.fit()
        return run

    unbroken, unmoved = fit("unbroken"), fit("unmoved", "augment.remove_wander=false")
    assert unbroken.read_history()[:3] == unmoved.read_history()[:3]
    assert unbroken.read_history()[3] != unmoved.read_history()[3]
    Path("crash").write_text("18")
    with pytest.raises(RuntimeError, match="planted"):
        fit("broken")
    Path("crash").unlink()
    assert_same_training(fit("broken"), unbroken)


def test_a_network_that_sees_the_path_beats_a_constant_and_a_blind_one_does_not(tmp_path):
    root = weaving(tmp_path / "own", 0.6)
    network, module, _ = assemble(tiny_config(root), open_dataset([root]), "test")
    assert validation_path_r2(network, module) < 0.05
    lines_m = read_geometry(module.dataset).lines_ahead_m
    rows = [row for row in module.selection.validation if np.isfinite(lines_m[row]).all()]
    known_m = iter(torch.from_numpy(lines_m[rows]))
    network.predict = lambda views, _: {LineAhead.name: torch.stack([next(known_m) for _ in views])}
    assert validation_path_r2(network, module) == pytest.approx(1)

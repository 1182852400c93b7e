import contextlib
import json
import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from iliar.errors import UserError
from iliar.learning.checkpoint import load_checkpoint
from iliar.learning.run_folder import RunFolder
from iliar.learning.selection import select
from iliar.recording.dataset import open_dataset
from iliar.workflows.train import train
from tests import training
from tests.training import TRAIN_ONLY, command, in_epoch, snapshot, tiny, tiny_config

# Steps so large that val_loss soon gets worse.
OVERSHOOTING = "optimizer.lr=0.3 optimizer.schedule=constant trainer.max_epochs=30"


@pytest.fixture(scope="module")
def finished(data, tmp_path_factory):
    """A whole run by the command: drive, MLflow and all."""
    folder = tmp_path_factory.mktemp("finished")
    with contextlib.chdir(folder):
        assert command("train", tiny(data)) is None
    (path,) = folder.glob("runs/*")
    return RunFolder(path)


@pytest.fixture
def copy(finished):
    return RunFolder(shutil.copytree(finished.path, Path("copy")))


def crash(config, epoch):
    Path("crash").write_text(in_epoch(epoch))
    with pytest.raises(RuntimeError, match="planted"):
        train(config)
    Path("crash").unlink()


def test_mlflow_has_the_config_curve_drive_and_model(finished, data):
    client, runs = training.mlflow_runs(finished.path.parents[1])
    ((name, tracked),) = runs.items()
    metrics = finished.read_metrics()
    assert name.startswith("model=pilotnet model._target_=")
    assert tracked.info.status == "FINISHED"
    assert tracked.data.params["optimizer.lr"] == "0.01"
    assert tracked.data.params["data_fingerprint"] == open_dataset([data]).fingerprint
    assert training.curve(client, tracked) == training.curve_of(finished)
    assert tracked.data.metrics["best/val_loss"] == metrics["val_loss"]
    assert tracked.data.metrics["drive/cte_rms_m"] == metrics["drive"]["cte_rms_m"] > 0
    assert training.artifacts(client, tracked) == {
        *("config.yaml", "metrics.json", "model.onnx", "steering_histogram.png"),
        *("drive/metrics.json", "drive/report.html"),
    }


def test_a_finished_run_is_not_trained_or_driven_again(copy, data):
    before = snapshot(copy.path)
    train(tiny_config(data, "tracking.enabled=false out=copy"))
    train(tiny_config(data, f"{TRAIN_ONLY} out=copy"))
    assert snapshot(copy.path) == before


def test_another_drive_keeps_the_weights_and_the_earlier_drive(copy, finished, data):
    train(tiny_config(data, "tracking.enabled=false out=copy closing_drive.circuit=circuit1"))
    assert [row["circuit"] for row in copy.read_metrics()["drive"]["circuits"]] == ["circuit1"]
    assert copy.model.read_bytes() == finished.model.read_bytes()
    earlier = json.loads(Path("copy/earlier_drive/metrics.json").read_text())
    assert earlier == finished.read_metrics()["drive"]


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ("seed=1", "already exists"),
        ("overwrite=true data.root=nowhere", "no \\*.bin chunks"),
        ("overwrite=true start_from=nowhere", "no checkpoint"),
        ("overwrite=true closing_drive.circuit=nowhere", "no such circuit"),
        ("overwrite=true trainer.num_nodes=2", "srun --nodes=2"),
        ("overwrite=true tracking.sweep=s data.drop_straight_share=1 data.turn_rad=99", "are left"),
    ],
)
def test_a_command_that_fails_leaves_the_earlier_result(copy, data, overrides, message):
    before = snapshot(copy.path)
    with pytest.raises(UserError, match=message):
        train(tiny_config(data, f"{TRAIN_ONLY} out=copy {overrides}"))
    assert snapshot(copy.path) == before


def test_no_worker_is_started_for_a_gpu_that_is_not_there(data, monkeypatch):
    monkeypatch.delattr("iliar.learning.distributed.Cluster.spawn_workers")
    with pytest.raises(UserError, match="ask for fewer"):
        train(tiny_config(data, f"{TRAIN_ONLY} trainer.accelerator=gpu trainer.devices=99"))


def test_missing_weights_leave_the_earlier_result(copy, data):
    before = snapshot(copy.path)
    lost = ["model=resnet9ch", "model.weights=lost.safetensors", "overwrite=true", "out=copy"]
    assert "iliar prefetch" in command("train", [f"data.root={data}", *lost])
    assert snapshot(copy.path) == before


def test_a_crashed_run_resumes_to_the_same_weights_even_if_moved(finished, data):
    crash(tiny_config(data, f"{TRAIN_ONLY} out=first"), epoch=3)
    run = RunFolder(Path("first").rename("moved"))
    metadata = run.read_metadata()
    assert (run.status(), len(run.read_history())) == ("FAILED", 2)
    # Four epochs from the start would reach it again.
    Path("crash").write_text(in_epoch(3))
    train(tiny_config(data, f"{TRAIN_ONLY} out=moved"))
    assert (run.status(), run.read_metadata().id) == ("FINISHED", metadata.id)
    training.assert_same_training(run, finished)


def test_the_logged_config_repeats_the_run(finished):
    again = ["--config-dir", str(finished.path), "--config-name", "config", *TRAIN_ONLY.split()]
    assert command("train", again) is None
    training.assert_same_training(RunFolder(Path("runs", finished.path.name)), finished)
    assert [path.name for path in Path().iterdir()] == ["runs"]


def test_a_resumed_run_keeps_the_crop_that_it_began_with(data, monkeypatch):
    unbroken = train(tiny_config(data, f"{TRAIN_ONLY} out=unbroken"))
    config = tiny_config(data, f"{TRAIN_ONLY} out=broken")
    crash(config, epoch=3)
    monkeypatch.setattr("iliar.learning.specify.SKY_SHARE", 0.3)
    training.assert_same_training(train(config), unbroken)


def test_one_cycle_exports_its_last_epoch_however_lucky_an_earlier_one_was(data):
    lucky = "+callbacks.lucky._target_=tests.training.LuckyFirstEpoch trainer.patience=null"
    config = tiny_config(data, f"{TRAIN_ONLY} {lucky} out=one_cycle")
    crash(config, epoch=3)
    constant = tiny_config(data, f"{TRAIN_ONLY} {lucky} optimizer.schedule=constant out=constant")
    for run, kept in ((train(config), 3), (train(constant), 0)):
        losses = [epoch["val_loss"] for epoch in run.read_history()]
        assert len(losses) == 4 and np.argmin(losses) == 0
        assert run.read_metrics()["val_loss"] == losses[kept]
        assert load_checkpoint(run.best_checkpoint).provenance["epoch"] == str(kept)


def test_early_stopping_exports_the_best_epoch_and_keeps_its_count_when_resumed(data):
    settings = f"{TRAIN_ONLY} {OVERSHOOTING} trainer.patience=3"
    unbroken = train(tiny_config(data, f"{settings} out=unbroken"))
    losses = [epoch["val_loss"] for epoch in unbroken.read_history()]
    best = int(np.argmin(losses))
    assert len(losses) == best + 4 < 30
    assert unbroken.read_metrics()["val_loss"] == losses[best]
    assert load_checkpoint(unbroken.best_checkpoint).provenance["epoch"] == str(best)

    config = tiny_config(data, f"{settings} out=broken")
    crash(config, epoch=len(losses))
    broken = train(config)
    training.assert_same_training(broken, unbroken)
    # As if killed after the early stop, during the export.
    broken.metrics.unlink()
    training.assert_same_training(train(config), unbroken)


def test_a_requeued_job_does_not_overwrite_its_own_progress(data, monkeypatch):
    config = tiny_config(data, f"{TRAIN_ONLY} out=run overwrite=true")
    monkeypatch.setenv("SLURM_JOB_ID", "7")
    crash(config, epoch=3)
    first = RunFolder(Path("run")).read_metadata().id
    monkeypatch.setenv("SLURM_RESTART_COUNT", "1")
    crash(config, epoch=1)
    assert RunFolder(Path("run")).read_metadata().id == first
    monkeypatch.setenv("SLURM_JOB_ID", "8")
    assert train(config).read_metadata().id != first


def test_a_damaged_checkpoint_is_named(copy, data):
    copy.metrics.unlink()
    copy.last_checkpoint.write_bytes(copy.last_checkpoint.read_bytes()[:1000])
    with pytest.raises(UserError, match=r"Cannot resume from copy/checkpoints/last.ckpt"):
        train(tiny_config(data, f"{TRAIN_ONLY} out=copy"))


def test_two_processes_share_each_balanced_epoch(data):
    Path("rows").mkdir()
    dataset = open_dataset([data])
    turn_rad = float(dataset.table.steering_rad.abs().median())
    balancing = f"data.turn_rad={turn_rad} data.oversample=4 data.drop_straight_share=0.5"
    config = tiny_config(data, f"{TRAIN_ONLY} {balancing} trainer.devices=2 trainer.max_epochs=2")
    assert len(train(config).read_history()) == 2

    rows = select(dataset, config.data).train
    turns = set(rows[dataset.table.steering_rad.abs().to_numpy()[rows] > turn_rad])
    shares = [np.loadtxt(f"rows/{rank}", int) for rank in (0, 1)]
    assert len(shares[0]) == len(shares[1])
    seen = np.concatenate(shares)
    for epoch in (0, 1):
        counts = Counter(seen[seen[:, 0] == epoch, 1])
        straights = [count for row, count in counts.items() if row not in turns]
        assert set(counts) <= set(rows) and set(straights) == {1}
        assert max(counts.values()) == 4
        # At most one frame is left out, to give both processes the same number.
        assert 4 * len(turns) - sum(counts[row] for row in turns) in (0, 1)
        assert round((len(rows) - len(turns)) / 2) - len(straights) in (0, 1)

"""What Lightning's and PyTorch's manuals offer works here, and a bad network is called bad."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
import yaml

from iliar.camera import jpeg
from iliar.camera.rig import Frames
from iliar.config.compose import validate
from iliar.config.training import TrainConfig
from iliar.errors import UserError
from iliar.learning import training
from iliar.learning.run_folder import RunFolder
from iliar.learning.trainer import uses_gpu
from iliar.recording.dataset import open_dataset
from tests.chunks import record, sample
from tests.training import BATCHES_PER_EPOCH, tiny_config
from tests.training_fixtures import data, own_folder, own_store  # noqa: F401

PROJECT = Path(__file__).parents[2]
RUN = RunFolder(Path("run"))


@pytest.fixture
def prepare(data, monkeypatch):  # noqa: F811
    monkeypatch.syspath_prepend(PROJECT / "examples")

    def prepare(overrides):
        config = tiny_config(data, f"trainer.max_epochs=2 {overrides}")
        return training.prepare(config, open_dataset([data]), RUN, "a run")

    return prepare


@pytest.fixture
def fit(prepare):
    """Train without exporting, and return the last checkpoint's contents."""

    def fit(overrides=""):
        shutil.rmtree(RUN.path, ignore_errors=True)
        with prepare(overrides) as job:
            job.fit()
        return torch.load(RUN.last_checkpoint, weights_only=True)

    return fit


def rate(checkpoint):
    return checkpoint["optimizer_states"][0]["param_groups"][0]["lr"]


def test_loggers_and_a_users_callbacks_write_under_the_run(fit):
    fit(
        "logger=[csv,tensorboard] +callbacks.norm._target_=my_training.WeightNorm "
        "+callbacks.all._target_=pytorch_lightning.callbacks.ModelCheckpoint "
        "+callbacks.all.save_top_k=-1"
    )
    assert [path.name for path in Path().iterdir()] == ["run"]
    logs = RUN.path / "logs"
    table = pd.read_csv(logs / "csv/version_0/metrics.csv")
    assert table.val_loss.tolist() == [row["val_loss"] for row in RUN.read_history()]
    assert (table.weight_norm > 0).all()
    assert b"val_loss" in next(logs.glob("tensorboard/version_0/events.*")).read_bytes()
    assert len(list(logs.rglob("*.ckpt"))) == 2


def test_any_argument_of_the_trainer_passes_through(fit):
    assert fit("+trainer.accumulate_grad_batches=3")["global_step"] == 2 * BATCHES_PER_EPOCH / 3
    clipped = fit("optimizer=adamw +trainer.gradient_clip_val=1e-3 trainer.precision=bf16")
    means = [state["exp_avg"] for state in clipped["optimizer_states"][0]["state"].values()]
    assert 0 < torch.nn.utils.get_total_norm(means) <= 1e-3
    fit("+trainer.check_val_every_n_epoch=2 trainer.max_epochs=4")
    assert len(RUN.read_history()) == 2
    fit("+trainer.val_check_interval=0.5 +trainer.num_sanity_val_steps=1")
    assert len(RUN.read_history()) == 4


def test_a_fast_dev_run_tries_one_batch_and_the_export(prepare):
    with prepare("+trainer.fast_dev_run=true") as job:
        metrics = job.run()
    assert torch.load(RUN.best_checkpoint, weights_only=True)["global_step"] == 1
    assert RUN.model.exists() and metrics["beats_constant"] is False


def test_any_optimiser_and_scheduler(fit):
    stored = fit(
        "optimizer._target_=torch.optim.RMSprop +optimizer.alpha=0.5 "
        "+optimizer.scheduler={_target_:torch.optim.lr_scheduler.ExponentialLR,gamma:0.5}"
    )
    assert stored["optimizer_states"][0]["param_groups"][0]["alpha"] == 0.5
    assert rate(stored) == 0.01 / 4
    one_cycle = "{_target_:torch.optim.lr_scheduler.OneCycleLR,max_lr:0.1,interval:step}"
    (scheduler,) = fit(f"optimizer=sgd +optimizer.scheduler={one_cycle}")["lr_schedulers"]
    assert scheduler["last_epoch"] == scheduler["total_steps"] == 2 * BATCHES_PER_EPOCH
    plateau = "{_target_:torch.optim.lr_scheduler.ReduceLROnPlateau,patience:0,threshold:0.999}"
    assert rate(fit(f"+optimizer.scheduler={plateau} trainer.max_epochs=3")) == pytest.approx(1e-3)


def test_a_users_loss_and_augmentation_are_what_is_trained_with(fit):
    fit("network.path=false optimizer.loss=torch.nn.L1Loss")
    plain = RUN.read_history()[-1]
    assert plain["val_loss"] == pytest.approx(plain["val_mae"])
    noise = "+augment.transforms.noise._target_=my_training.SensorNoise"
    fit(f"network.path=false optimizer.loss=mae {noise}")
    assert RUN.read_history()[-1]["train_loss"] != plain["train_loss"]
    fit("network.path=false optimizer.loss=my_training.LogCosh")
    assert 0 < RUN.read_history()[-1]["val_loss"] < RUN.read_history()[-1]["val_mae"]


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ("+trainer.gradient_clip=1", "trainer: .*gradient_clip"),
        ("+trainer.logger=false", r"\+logger.NAME._target_"),
        ("+trainer.limit_val_batches=0", "before its first validation"),
        ("+callbacks.mine._target_=nowhere.Mine", "callbacks.mine: .*nowhere"),
        ("+callbacks.mine.size=1", "callbacks.mine: it needs a _target_"),
        ("optimizer.loss=huber", "mae or module.Class"),
        ("+optimizer.momentum=0.9", "optimizer: .*momentum"),
    ],
)
def test_a_mistake_is_named_in_one_line(fit, overrides, message):
    with pytest.raises(UserError, match=message) as error:
        fit(overrides)
    assert "\n" not in str(error.value)


@pytest.mark.parametrize("accelerator", ["auto", "cpu", "gpu"])
def test_too_many_devices_are_refused_before_any_process_starts(prepare, monkeypatch, accelerator):
    monkeypatch.delattr(
        training.Cluster, "spawn_workers"
    )  # so that a failure cannot fill the memory
    job = prepare(f"trainer.accelerator={accelerator} trainer.devices=9999")
    with pytest.raises(UserError, match="ask for fewer"), job:
        pass


def test_a_run_that_diverges_fails_and_exports_nothing(prepare):
    for _ in range(2):  # also when it is resumed
        with (
            pytest.raises(UserError, match=r"diverged.*optimizer\.lr"),
            prepare("optimizer.lr=3 model.channels=[16,16] model.hidden=64") as job,
        ):
            job.run()
    assert not RUN.model.exists()


def test_a_network_that_has_learnt_beats_a_constant():
    def line_at_the_steering(number):
        plain = sample(number)
        column = round(14 - 12 * plain[0].steering_rad)
        view = np.random.default_rng(number).integers(60, size=(32, 32, 3), dtype=np.uint8)
        view[:, column : column + 4] = 255
        return plain._replace(frames=Frames(*[jpeg.encode(view, 80)] * 3))

    root = record(Path("lines"), map(line_at_the_steering, range(240)))
    config = tiny_config(root, "trainer.max_epochs=8 model.channels=[8,8] model.dropout=0")
    with training.prepare(config, open_dataset([root]), RUN, "a run") as job:
        metrics = job.run()
    assert metrics["beats_constant"] is True and metrics["val_r2"] > 0.5


def test_an_interrupted_run_of_version_1_resumes():
    shutil.copytree(PROJECT / "tests/stored/interrupted_run_v1", RUN.path)
    before = RUN.read_history()
    record(Path("tiny"), (sample(number, cameras=1) for number in range(12)))
    config = validate(TrainConfig, yaml.safe_load(RUN.config.read_text()))
    with training.prepare(config, open_dataset([Path("tiny")]), RUN, "a run") as job:
        job.fit()
    assert len(before) == 2 and RUN.read_history()[:2] == before
    stored = torch.load(RUN.last_checkpoint, weights_only=True)
    assert len(RUN.read_history()) == stored["global_step"] == 4


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a PyTorch that cannot run CUDA")
def test_a_gpu_that_is_available_but_runs_no_kernel_is_not_used(data, monkeypatch, caplog):  # noqa: F811
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    assert not uses_gpu(tiny_config(data, "trainer.accelerator=auto").trainer)
    assert "cannot use this GPU" in caplog.text and "uses the CPU" in caplog.text
    with pytest.raises(UserError, match=r"cannot use this GPU.*trainer\.accelerator=cpu"):
        uses_gpu(tiny_config(data, "trainer.accelerator=gpu").trainer)

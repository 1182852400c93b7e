"""Tiny trainings for tests: their data, their overrides, and a model that tests can steer."""

import importlib
import json
import logging
import os
import signal
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import pytorch_lightning as pl
import torch

from iliar.config.compose import compose
from iliar.config.schemas import CollectConfig
from iliar.config.training import TrainConfig
from iliar.learning.data import DrivingData
from iliar.learning.models.pilotnet import PilotNet
from iliar.learning.spec import ModelSpec
from iliar.workflows.collect import collect

# Four recordings of 40 frames, of which one is held out: six batches an epoch.
RECORDING = (
    "controller=pure_pursuit circuit=random frames=160 episode_frames=40 workers=1 "
    "camera.width_px=32 camera.height_px=32"
)
TINY = (
    "model=pilotnet model._target_=tests.training.Probe model.channels=[4,4] model.hidden=8 "
    "model.dropout=0.2 network.size_px=32 data.batch_size=20 data.validation_share=0.25 "
    "data.drop_straight_share=0 data.oversample=1 data.max_cte_m=100 optimizer.lr=0.01 "
    "trainer.max_epochs=4 trainer.patience=9 trainer.accelerator=cpu trainer.precision=fp32 "
    "workers=1 closing_drive.held_out_count=1 closing_drive.laps=0.01"
)
BATCHES_PER_EPOCH = 6
NO_DRIVE = "closing_drive.circuit=null"
TRAIN_ONLY = f"{NO_DRIVE} tracking.enabled=false"


def record(folder, overrides=""):
    return collect(compose(CollectConfig, [*f"{RECORDING} {overrides}".split(), f"out={folder}"]))


def tiny(data, overrides=""):
    return [*TINY.split(), f"data.root={data}", *overrides.split()]


def tiny_config(data, overrides=""):
    return compose(TrainConfig, tiny(data, overrides))


class LuckyFirstEpoch(pl.Callback):
    def on_validation_epoch_start(self, trainer, module):
        if trainer.current_epoch == 0:
            module.val_loss.update(0.0, 1e6)


class Probe(PilotNet):
    """A PilotNet that obeys files in the working folder, which leave the run's key as it is.

    At the batch that the file names, `crash` raises, and `pause` becomes `paused` and waits to be
    removed. With `rows/` there, each process lists in it the rows that it loads.
    """

    def __init__(self, spec: ModelSpec, *, channels: list[int], hidden: int, dropout: float):
        super().__init__(spec, channels=channels, hidden=hidden, dropout=dropout)
        self.batches = 0

    def load_pretrained(self):
        if Path("rows").is_dir():
            DrivingData.load = _load_and_list

    def forward(self, views):
        if self.training:
            self.batches += 1
            if self._is_at("crash"):
                raise RuntimeError("a planted crash")
            if self._is_at("pause"):
                paused = Path("pause").rename("paused")
                while paused.exists():
                    time.sleep(0.05)
        return super().forward(views)

    def _is_at(self, name):
        try:
            return Path(name).read_text() == str(self.batches)
        except FileNotFoundError:
            return False


class NearlyConstant(PilotNet):
    def forward(self, views):
        return 1e-6 * super().forward(views)


_load = DrivingData.load


def _load_and_list(data, rows):
    if Path("rows").is_dir() and data.trainer.training:
        with Path("rows", str(data.trainer.global_rank)).open("a") as file:
            file.writelines(f"{data.trainer.current_epoch} {row}\n" for row in rows)
    return _load(data, rows)


def in_epoch(number):
    """What `crash` or `pause` holds to strike in the middle of an epoch, counted from 1."""
    return str((number - 1) * BATCHES_PER_EPOCH + 3)


def assert_same_training(run, reference):
    assert run.read_history() == reference.read_history()
    for checkpoint in ("last_checkpoint", "best_checkpoint"):
        ours, theirs = (
            torch.load(getattr(each, checkpoint), weights_only=True)["state_dict"]
            for each in (run, reference)
        )
        torch.testing.assert_close(ours, theirs, rtol=0, atol=0)


def mlflow_runs(folder_or_uri):
    """A client, and its runs by name."""
    from mlflow import MlflowClient

    uri = (
        folder_or_uri if isinstance(folder_or_uri, str) else f"sqlite:///{folder_or_uri}/mlflow.db"
    )
    client = MlflowClient(uri)
    runs = client.search_runs([each.experiment_id for each in client.search_experiments()])
    by_name = {run.info.run_name: run for run in runs}
    assert len(by_name) == len(runs), "a run is in MLflow twice"
    return client, by_name


def curve(client, tracked):
    points = client.get_metric_history(tracked.info.run_id, "val_loss")
    return sorted((point.step, point.value) for point in points)


def curve_of(run):
    return [(step, epoch["val_loss"]) for step, epoch in enumerate(run.read_history())]


def artifacts(client, tracked):
    listed = [client.list_artifacts(tracked.info.run_id, folder) for folder in (None, "drive")]
    return {item.path for items in listed for item in items if not item.is_dir}


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("[!.]*") if path.is_file()}


def edit_json(path, change):
    content = json.loads(path.read_text())
    change(content)
    path.write_text(json.dumps(content))


def command(verb, arguments):
    """Run `iliar VERB` in this process, where torch is loaded. Returns its error or None."""
    with _process_restored(), mock.patch.object(sys, "argv", [verb, *arguments]):
        try:
            importlib.import_module(f"iliar.{verb}").main()
        except SystemExit as stop:
            return stop.code
    return None


@contextmanager
def _process_restored():
    loggers = [(log, log.handlers[:], log.level, log.propagate) for log in _loggers()]
    handler, path = signal.getsignal(signal.SIGTERM), sys.path[:]
    try:
        with mock.patch.dict(os.environ):
            yield
    finally:
        signal.signal(signal.SIGTERM, handler)
        sys.path[:] = path
        for log, handlers, level, propagate in loggers:
            log.handlers, log.propagate = handlers, propagate
            log.setLevel(level)


def _loggers():
    return logging.getLogger(), logging.getLogger("iliar")

"""From chunks to a trained, exported and tracked network."""

import hashlib
import json
import logging
import shutil
import uuid
from typing import Any

import yaml

from iliar import files
from iliar.config.training import TrainConfig
from iliar.learning import run_folder
from iliar.learning.run_folder import RUNS, RunFolder, read_json
from iliar.learning.tracking import mirror
from iliar.recording.dataset import Dataset, open_dataset
from iliar.workflows.folders import refuse_overwriting

# Where things are kept and how they are watched does not change what is learnt.
NOT_IN_KEY: Any = {"out": True, "overwrite": True, "tracking": True, "data": {"root", "cache_gb"}}

log = logging.getLogger(__name__)


def train(config: TrainConfig) -> RunFolder:
    dataset = open_dataset(config.data.roots)
    dataset.check_damage(config.data.max_damaged_share)
    recipe = json.dumps(config.model_dump(mode="json", exclude=NOT_IN_KEY), sort_keys=True)
    key = hashlib.sha256((recipe + dataset.fingerprint).encode()).hexdigest()[:10]
    name = f"{config.model.factory.__module__.rpartition('.')[2]}-{key}"
    run = RunFolder(config.out or RUNS / name)

    same_run = run.about.exists() and read_json(run.about)["key"] == key and not config.overwrite
    if same_run and run.metrics.exists():
        log.info("This run is already finished, in %s; add overwrite=true to repeat it.", run.path)
        return run
    if not same_run:
        refuse_overwriting(
            config, run.path, "metrics.json", "model.onnx", "checkpoints/*", "config.yaml"
        )
    _learn(config, dataset, run, None if same_run else {"key": key, "name": name})
    metrics = read_json(run.metrics)
    scores = ", ".join(f"{k} {metrics[k]:.4g}" for k in ("val_loss", "val_mae", "val_r2"))
    log.info("Best epoch: %s.\nWrote %s; `mlflow ui` here shows the run.", scores, run.model)
    return run


def _learn(
    config: TrainConfig, dataset: Dataset, run: RunFolder, new: dict[str, str] | None
) -> None:
    from iliar.analysis.pages import figure_png
    from iliar.analysis.steering_histogram import steering_histogram
    from iliar.learning import assembly
    from iliar.learning.checkpoint import describe, load_checkpoint
    from iliar.learning.data import DrivingData
    from iliar.learning.export import export_onnx
    from iliar.learning.fit import History, fit
    from iliar.learning.module import Learner

    if config.start_from is None:
        spec = assembly.specify(dataset, config.model, config.network)
        network = assembly.new_network(config.model, spec, config.seed)
    else:
        network = assembly.trained_network(
            run_folder.checkpoint_in(config.start_from), config.model, config.network
        )
    data = DrivingData(dataset, config.data, network.spec, config.seed)
    data.setup("fit")

    if new is not None:
        shutil.rmtree(run.best_checkpoint.parent, ignore_errors=True)
        for earlier in (run.metrics, run.model, run.history):
            earlier.unlink(missing_ok=True)
        about = {"format_version": run_folder.FORMAT_VERSION, "id": uuid.uuid4().hex, **new}
        files.write_json(run.about, {**about, "data_fingerprint": dataset.fingerprint})
    files.write_text(run.config, yaml.safe_dump(config.resolved(), sort_keys=False))
    before_rad, after_rad = (
        data.steering_rad[r] for r in (data.selection.train, data.epoch_rows(0))
    )
    histogram = steering_histogram(before_rad, after_rad, config.data.turn_rad)
    files.write_bytes(run.histogram, figure_png(histogram))

    def after_epoch(history: History) -> None:
        files.write_json(run.history, history)
        mirror(run, "RUNNING")

    provenance = {
        "run": read_json(run.about)["name"],
        "model": config.model.target,
        "data_fingerprint": dataset.fingerprint,
        "recipe": config.model_dump_json(include={"seed", "network", "augment", "optimizer"}),
    }
    description = describe(config.model, network.spec, assembly.sample_frames(data), provenance)
    learner = Learner(network.train(), config.augment, config.optimizer, config.seed, description)
    try:
        history = fit(learner, data, config.trainer, run, after_epoch)
        checkpoint = load_checkpoint(run.best_checkpoint)
        difference_rad = export_onnx(checkpoint, run.model)
    except BaseException:
        mirror(run, "FAILED")
        raise
    best_epoch = int(checkpoint.provenance["epoch"])
    validation_rad = data.steering_rad[data.selection.validation]
    metrics = {
        **history[best_epoch],
        "val_r2_of_mean": 1
        - ((validation_rad - before_rad.mean()) ** 2).mean()
        / (validation_rad.var() or float("nan")),
        "best_epoch": best_epoch,
        "epochs": len(history),
        "train_frames": len(before_rad),
        "balanced_frames": len(after_rad),
        "validation_frames": len(validation_rad),
        "damaged_frames": sum(item.frame_count for item in dataset.damage),
        "onnx_max_difference_rad": difference_rad,
    }
    files.write_json(run.metrics, metrics)
    mirror(run, "FINISHED")

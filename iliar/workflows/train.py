"""A training run from start to end: train, export, and drive."""

import logging
from contextlib import ExitStack
from functools import partial

from iliar import files
from iliar.analysis.pages import figure_png
from iliar.analysis.steering_histogram import steering_histogram
from iliar.config.training import TrainConfig
from iliar.learning import tracking
from iliar.learning.run_folder import RunFolder, RunMetadata
from iliar.recording.dataset import Dataset, open_dataset
from iliar.workflows import lifecycle
from iliar.workflows.closing_drive import ClosingDrive, plan_drive
from iliar.workflows.closing_replay import ClosingReplay
from iliar.workflows.run_key import default_folder, identify, is_same_run

log = logging.getLogger(__name__)


def train(config: TrainConfig, is_round: bool = False) -> RunFolder:
    """The run that holds a DAgger round has checked already that `out` belongs to this config."""
    from iliar.learning import distributed, training  # they load Lightning

    dataset = open_dataset(config.data.roots)
    name, wanted = identify(config, dataset)
    result = RunFolder(config.out or default_folder(config, name, wanted))
    if distributed.global_rank(config.trainer) > 0:
        training.run_worker(config)
        return result

    dataset.check_damage(config.data.max_damaged_share)
    drive = plan_drive(config, dataset)
    is_same = (lambda _: True) if is_round else partial(is_same_run, config, wanted)
    with lifecycle.claim_run(
        result.path, wanted, config.overwrite, config.tracking, is_same
    ) as run:
        if skipped := run.is_finished:
            distributed.release_workers(config.trainer)
            _revisit(config, run, wanted, drive)
        else:
            _train(config, dataset, run, name, wanted, drive)
    if not skipped:
        log.info("Wrote %s; %s.", result.model, _where_to_look(config))
    if not is_round:
        lifecycle.log_if_untrained(result.read_metrics())
    return result


def _train(
    config: TrainConfig,
    dataset: Dataset,
    run: RunFolder,
    name: str,
    wanted: RunMetadata,
    drive: ClosingDrive | ClosingReplay,
) -> None:
    from iliar.learning import training

    stored = lifecycle.stored_config(config)
    running = lifecycle.running(run, wanted, stored, config.tracking)
    with ExitStack() as stack:
        try:
            job = stack.enter_context(training.prepare(config, dataset, run, name))
        except Exception:
            if config.tracking.sweep and not run.is_staged:  # a sweep shows its failed jobs
                stack.enter_context(running)
            raise
        run.metrics.unlink(missing_ok=True)  # if they are there, their model is gone
        with running:
            histogram = steering_histogram(*job.steering_labels_rad(), config.data.turn_rad)
            files.write_bytes(run.histogram, figure_png(histogram))
            metrics = job.run()
            scores = (f"{key} {metrics[key]:.4g}" for key in ("val_loss", "val_mae", "val_r2"))
            log.info("Best epoch: %s.", ", ".join(scores))
            lifecycle.finish(run, stored, metrics | drive.run(run))


def _revisit(
    config: TrainConfig, run: RunFolder, wanted: RunMetadata, drive: ClosingDrive | ClosingReplay
) -> None:
    if drive.is_missing(run):
        log.info("The network in %s is trained; only this closing drive is new.", run.path)
        lifecycle.finish(run, lifecycle.stored_config(config), run.read_metrics() | drive.run(run))
        lifecycle.reuse(run, wanted, config.tracking)
    else:
        lifecycle.skip(run, wanted, config.tracking)


def _where_to_look(config: TrainConfig) -> str:
    if not config.tracking.enabled:
        return "its scores are beside it"
    if tracking.must_wait_for_login_node():
        return "`iliar track` on the login node brings the run into MLflow"
    return "`mlflow ui` here shows the run, under Model training"

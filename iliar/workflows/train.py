"""A training run from start to end: where it lives, and whether to start, resume or skip it."""

import logging
import os
import shutil

from iliar import files
from iliar.config.training import TrainConfig
from iliar.errors import UserError
from iliar.learning import tracking
from iliar.learning.placement import Placement, place
from iliar.learning.run_folder import RUNS, About, Membership, RunFolder
from iliar.recording.dataset import Dataset, open_dataset
from iliar.workflows.closing_drive import ClosingDrive, plan_drive
from iliar.workflows.folders import refuse_overwriting
from iliar.workflows.run_key import identify

RESULTS = ("metrics.json", "model.onnx", "checkpoints/*.ckpt")

log = logging.getLogger(__name__)


def train(config: TrainConfig) -> RunFolder:
    placement = place(config.trainer)
    dataset = open_dataset(config.data.roots)
    folder_name, about = identify(config, dataset)
    run = RunFolder(config.out or RUNS / folder_name)
    if placement.rank > 0:
        from iliar.workflows.learning import assist

        assist(config, run, placement)
        return run

    dataset.check_damage(config.data.max_damaged_share)
    drive = plan_drive(config, dataset)
    if run.path.is_file():
        raise UserError(f"out={run.path} is a file; name a folder.")
    with run.claimed():
        resumed = _is_same_run(config, run, about)
        if not resumed:
            strangers = () if run.about.exists() else ("config.yaml", "drive")
            refuse_overwriting(config, run.path, *RESULTS, *strangers)
        if resumed and run.metrics.exists():
            _revisit(config, run, drive, placement)
        else:
            _complete(config, dataset, run, None if resumed else about, drive, placement)
    return run


def _is_same_run(config: TrainConfig, run: RunFolder, about: About) -> bool:
    # A requeued job repeats its overwrite=true, but must not overwrite its own progress.
    requeued = int(os.environ.get("SLURM_RESTART_COUNT", 0)) > 0
    if not run.about.exists() or (config.overwrite and not requeued):
        return False
    earlier = run.read_about()
    ours = not config.overwrite or earlier.slurm_job == about.slurm_job
    return ours and earlier.key == about.key


def _complete(
    config: TrainConfig,
    dataset: Dataset,
    run: RunFolder,
    new: About | None,
    drive: ClosingDrive,
    placement: Placement,
) -> None:
    from iliar.workflows.learning import prepared

    begun = False
    try:
        with prepared(config, dataset, run, placement) as lesson:
            begun = True
            _begin(config, run, new)
            with tracking.tracked(run, config.tracking.enabled):
                metrics = lesson.learn()
                scores = (f"{k} {metrics[k]:.4g}" for k in ("val_loss", "val_mae", "val_r2"))
                log.info("Best epoch: %s.", ", ".join(scores))
                files.write_json(run.metrics, metrics | drive.run(run))
                log.info("Wrote %s; %s.", run.model, _where_to_look(config))
    except Exception:
        # A sweep has to show its failed jobs, but not at the price of an earlier result.
        harmless = new is None or not any(path for p in RESULTS for path in run.path.glob(p))
        if config.tracking.sweep and harmless and not begun:
            _begin(config, run, new)
            with tracking.tracked(run, config.tracking.enabled):
                raise
        raise


def _begin(config: TrainConfig, run: RunFolder, new: About | None) -> None:
    if new is not None:
        for file in (run.about, run.metrics, run.model, run.history, run.histogram):
            file.unlink(missing_ok=True)
        for folder in (run.best_checkpoint.parent, run.drive):
            shutil.rmtree(folder, ignore_errors=True)
    for left_by_kill in run.best_checkpoint.parent.glob(".*.partial"):
        left_by_kill.unlink()
    _write_config(config, run)
    if new is not None:
        run.write_about(new)
    _join_sweep(config, run)


def _write_config(config: TrainConfig, run: RunFolder) -> None:
    """As a command can take it again, without harm to this run."""
    resolved = config.resolved()
    resolved["tracking"] |= {"name": None, "sweep": None}
    run.write_config(resolved | {"out": None, "overwrite": False})


def _join_sweep(config: TrainConfig, run: RunFolder) -> None:
    if sweep := config.tracking.sweep:
        about = run.read_about()
        sweeps = about.sweeps | {sweep: Membership(overrides=config.tracking.overrides)}
        run.update_about(sweeps=sweeps, name=config.tracking.name or about.name)


def _revisit(
    config: TrainConfig, run: RunFolder, drive: ClosingDrive, placement: Placement
) -> None:
    """A finished run is not trained again, but may owe a drive, and MLflow may have missed it."""
    if placement.by_srun:
        from iliar.learning.team import Team

        Team(placement).dismiss()
    log.info("This run is already finished, in %s; add overwrite=true to repeat it.", run.path)
    _join_sweep(config, run)
    if drive.is_owed(run):
        files.write_json(run.metrics, run.read_metrics() | drive.run(run))
        _write_config(config, run)
    if config.tracking.enabled:
        with tracking.mirrored_run(run):
            pass


def _where_to_look(config: TrainConfig) -> str:
    if not config.tracking.enabled:
        return "its scores are beside it"
    if tracking.must_wait_for_login_node():
        return "`iliar track` on the login node brings the run into MLflow"
    return "`mlflow ui` here shows the run, under Model training"

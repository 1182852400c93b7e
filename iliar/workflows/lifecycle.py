"""How any run starts, resumes, is skipped, fails and replaces another."""

import logging
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from iliar import files
from iliar.config.training import TrackingSettings, TrainConfig
from iliar.learning import tracking
from iliar.learning.run_folder import FORMAT_VERSION, RunFolder, RunMetadata, SweepJob
from iliar.output_folder import OutputFolder
from iliar.output_signatures import has_iliar_content, iliar_files

RUN_NAMES = (
    *("run.json", "config.yaml", "history.json", "steering_histogram.png", "checkpoints"),
    *("model.onnx", "metrics.json", "drive", "earlier_drive*", "round_[0-9][0-9]"),
)

log = logging.getLogger(__name__)


@contextmanager
def claim_run(
    path: Path,
    wanted: RunMetadata,
    overwrite: bool,
    settings: TrackingSettings,
    is_same: Callable[[RunFolder], bool] = lambda _: True,
) -> Iterator[RunFolder]:
    """Lock `path`, and yield the folder to work in, which is empty or holds this same run.

    `is_same` can be left out if the path stands for one run only.
    A run that replaces another is made in a staging folder, where it can resume too.
    """
    folder, run = OutputFolder(path, RUN_NAMES), RunFolder(path)
    with folder.locked(remove_if_empty=not path.exists()):
        may_resume = has_iliar_content(run.metadata) and (not overwrite or _is_requeued(run))
        resumes = may_resume and is_same(run)
        if not folder.check(overwrite or resumes) or resumes:
            if resumes and run.read_metadata().format_version < FORMAT_VERSION:
                run.update_metadata(format_version=FORMAT_VERSION, key=wanted.key)
            yield run
            return
        staged = RunFolder(folder.staging())
        if staged.metadata.exists() and not is_same(staged):
            folder.discard_staging()
            staged = RunFolder(folder.staging())
        try:
            yield staged
        finally:
            if not staged.metadata.exists():
                folder.discard_staging()
        _publish(folder, staged.path)
        reuse(run, wanted, settings)


@contextmanager
def running(
    run: RunFolder, wanted: RunMetadata, config: dict[str, Any], settings: TrackingSettings
) -> Iterator[None]:
    """Start or resume a claimed run, and note how the block ends."""
    if not run.metadata.exists():
        run.write_metadata(wanted)
    if not run.metrics.exists():
        run.write_config(config)
    for left_by_kill in run.best_checkpoint.parent.glob(".*.ckpt.????????.partial"):
        left_by_kill.unlink()
    _join_sweep(run, wanted, settings)
    with tracking.tracked(run, settings.enabled):
        yield


def finish(run: RunFolder, config: dict[str, Any], metrics: dict[str, Any]) -> None:
    """Even after a kill, the config never stands beside the scores of another closing drive."""
    if earlier := run.read_metrics():
        files.write_json(run.metrics, without_drive(earlier))
    run.write_config(config)
    files.write_json(run.metrics, metrics)


def skip(run: RunFolder, wanted: RunMetadata, settings: TrackingSettings) -> None:
    log.info("This run is already finished, in %s; add overwrite=true to repeat it.", run.path)
    reuse(run, wanted, settings)


def reuse(run: RunFolder, wanted: RunMetadata, settings: TrackingSettings) -> None:
    """A finished run can still join a sweep, and MLflow may have missed it."""
    _join_sweep(run, wanted, settings)
    if settings.enabled:
        with tracking.mirrored_run(run):
            pass


def stored_config(config: TrainConfig) -> dict[str, Any]:
    """As a command can take it again, without harm to this run."""
    resolved = config.resolved()
    resolved["tracking"] |= {"name": None, "sweep": None}
    return resolved | {"out": None, "overwrite": False}


def without_drive(metrics: dict[str, Any]) -> dict[str, Any]:
    return {
        key: value for key, value in metrics.items() if key not in ("drive", "score", "drive_key")
    }


def set_aside_drive(run: RunFolder) -> None:
    """Before another closing drive takes its place."""
    if metrics := run.read_metrics():
        files.write_json(run.metrics, without_drive(metrics))
    if earlier := iliar_files(run.drive):
        folder = files.new_folder(run.path, "earlier_drive")
        for path in earlier:
            os.renames(path, folder / path.relative_to(run.drive))


def log_if_untrained(metrics: dict[str, Any]) -> None:
    """For a command's last line."""
    if metrics.get("beats_constant") is False:
        log.info(
            "This network steers no better than a constant does (beats_constant is false); try "
            "more data, more trainer.max_epochs or a lower optimizer.lr, and run `iliar audit`."
        )


def _is_requeued(run: RunFolder) -> bool:
    """A requeued job repeats its overwrite=true, but must not overwrite its own progress."""
    restarted = int(os.environ.get("SLURM_RESTART_COUNT", 0)) > 0
    return restarted and run.read_metadata().slurm_job == os.environ.get("SLURM_JOB_ID")


def _join_sweep(run: RunFolder, wanted: RunMetadata, settings: TrackingSettings) -> None:
    if settings.sweep:
        stored = run.read_metadata()
        sweeps = stored.sweeps | {settings.sweep: SweepJob(overrides=settings.overrides)}
        name = settings.name or stored.name
        run.update_metadata(sweeps=sweeps, name=name, recipe_key=wanted.recipe_key)


def _publish(folder: OutputFolder, staging: Path) -> None:
    for config in staging.glob("round_*/run/config.yaml"):  # they name the rounds' data
        files.write_text(config, config.read_text().replace(f"{staging.name}/", ""))
    for lock in staging.glob(".*"):
        lock.unlink()
    # What a user's loggers wrote is never deleted, so the new logs may need another name.
    if (staging / "logs").exists():
        (staging / "logs").rename(staging / files.free_path(folder.path / "logs").name)
    folder.publish()

"""DAgger: the network drives, the expert labels, and training continues on all the data."""

import logging
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from iliar import files
from iliar.analysis.ranking import beats_constant, run_scores, sort_key
from iliar.config.pipeline import DaggerConfig
from iliar.config.schemas import CollectConfig
from iliar.config.training import TrainConfig
from iliar.learning.run_folder import RunFolder, checkpoint_in
from iliar.learning.selection import select
from iliar.output_folder import complete_replacement
from iliar.output_signatures import iliar_files
from iliar.recording.dataset import open_dataset
from iliar.road.road_key import roads_key
from iliar.workflows import lifecycle
from iliar.workflows.closing_drive import plan_drive
from iliar.workflows.collect import collect, plan_episodes
from iliar.workflows.run_key import default_folder, identify, is_same_run
from iliar.workflows.train import train

DRIVE_SCORES = ("departures", "cte_rms_m", "mean_speed_mps")

log = logging.getLogger(__name__)


def dagger(config: DaggerConfig) -> RunFolder:
    config.check_targets()
    roads = {each.road: None for each in plan_episodes(config) if each.road}
    dataset = open_dataset(config.data.roots) if config.data.roots else None
    name, wanted = identify(config, dataset, roads_key(list(roads)))
    wanted.name = f"dagger {config.tracking.name or wanted.key}"
    result = RunFolder(config.out or default_folder(config, name, wanted))
    is_same = partial(is_same_run, config, wanted)
    with lifecycle.claim_run(
        result.path, wanted, config.overwrite, config.tracking, is_same
    ) as run:
        done = len(run.read_metrics().get("rounds", ())) - 1
        if done >= config.rounds and run.is_finished and not _lacks_drive(config, run):
            lifecycle.skip(run, wanted, config.tracking)
        else:
            config = config.model_copy(update={"rounds": max(config.rounds, done)})
            stored = lifecycle.stored_config(config)
            with lifecycle.running(run, wanted, stored, config.tracking):
                lifecycle.finish(run, stored, _keep_best(run, _run_rounds(config, run)))
    metrics = result.read_metrics()
    log.info("Round %d did best. Its network is %s.", metrics["best_round"], result.model)
    lifecycle.log_if_untrained(metrics)
    return result


def _lacks_drive(config: DaggerConfig, run: RunFolder) -> bool:
    roots = config.data.roots or [run.round(0) / "data"]
    if config.closing_drive.circuit is None or not roots[0].exists():
        return False
    best = RunFolder(run.round(run.read_metrics()["best_round"]) / "run")
    scored = best if best.read_metrics().get("drive") == run.read_metrics().get("drive") else run
    return plan_drive(config, open_dataset(roots)).is_missing(scored)


def _run_rounds(config: DaggerConfig, run: RunFolder) -> list[RunFolder]:
    """Each step skips or resumes what an earlier attempt did."""
    rounds: list[RunFolder] = []
    roots = config.data.roots
    changes: dict[str, Any] = {"data": {}}
    history = run.read_history()
    for number in range(config.rounds + 1):
        log.info("Round %d of %d", number, config.rounds)
        folder = run.round(number)
        if rounds or not roots:
            roots = [*roots, _collect_round(config, folder, number, rounds[-1] if rounds else None)]
        changes["data"]["root"] = roots
        quiet = {"enabled": False, "name": None, "sweep": None}
        step = config.part(
            TrainConfig, out=folder / "run", overwrite=False, tracking=quiet, **changes
        )
        rounds.append(train(step, is_round=True))

        metrics = rounds[-1].read_metrics()
        row = {key: metrics[key] for key in ("val_loss", "val_mae", "val_r2", "train_frames")}
        if drive := metrics.get("drive"):
            row |= {f"round_drive/{key}": drive[key] for key in DRIVE_SCORES}
        history[number : number + 1] = [row]
        files.write_json(run.history, history)
        if number == 0:
            # So that all rounds are scored on the same frames.
            changes["data"]["validation_recordings"] = _validation_ranges(step)
            changes["trainer"] = {
                "max_epochs": config.round_epochs or (config.trainer.max_epochs + 1) // 2
            }
        changes["start_from"] = rounds[-1].path
    return rounds


def _validation_ranges(config: TrainConfig) -> list[str]:
    from iliar.learning import trained_frames  # it loads torch

    dataset = open_dataset(config.data.roots)
    start = config.start_from and checkpoint_in(config.start_from)
    seen = trained_frames.before(start, dataset, config.data).seen
    return [*map(dataset.name, dataset.runs(select(dataset, config.data, seen).validation))]


def _collect_round(
    config: DaggerConfig, folder: Path, number: int, student: RunFolder | None
) -> Path:
    data = folder / "data"
    complete_replacement(data)
    if not any(data.glob("episode_*")):
        drawn = int(np.random.default_rng([config.seed, number]).integers(2**31))
        seed = drawn if number else config.seed
        frames = (config.round_frames or (config.frames + 1) // 2) if student else config.frames
        step = config.part(CollectConfig, out=data, overwrite=False, seed=seed, frames=frames)
        driver = None
        if student:
            # One that stopped whenever it was unsure would show the expert none of its mistakes.
            driver = config.autopilot.changed(model_path=student.model, use_confidence=False)
        collect(step, driver)
    return data


def _keep_best(run: RunFolder, rounds: list[RunFolder]) -> dict[str, Any]:
    """Copy the round that drove best, or the last if they did not all have the same drive."""
    metrics = [each.read_metrics() for each in rounds]
    by_drive = "drive" in metrics[0] and len({each.get("drive_key") for each in metrics}) == 1
    ranks = [
        sort_key(run_scores(each)) if by_drive else [not beats_constant(each)] for each in metrics
    ]
    number = min(reversed(range(len(rounds))), key=ranks.__getitem__)
    best = rounds[number]
    for earlier in (run.metrics, *iliar_files(run.drive)):
        earlier.unlink(missing_ok=True)
    for path in (best.model, best.best_checkpoint, best.histogram, *iliar_files(best.drive)):
        files.copy(path, run.path / path.relative_to(best.path))
    return metrics[number] | {"best_round": number, "rounds": run.read_history()}

"""DAgger: the network drives, the expert labels, and training continues on all the data."""

import logging
import shutil
from pathlib import Path
from typing import Any

import numpy as np

from iliar import files
from iliar.config.pipeline import DaggerConfig
from iliar.config.schemas import CollectConfig
from iliar.config.training import TrainConfig
from iliar.keys import short_key
from iliar.learning import tracking
from iliar.learning.run_folder import RUNS, About, RunFolder
from iliar.learning.selection import select
from iliar.recording.dataset import open_dataset
from iliar.workflows.collect import collect, plan_episodes
from iliar.workflows.folders import refuse_overwriting
from iliar.workflows.run_key import NOT_IN_KEY
from iliar.workflows.train import train

ROUNDS = "round_[0-9][0-9]"

log = logging.getLogger(__name__)


def dagger(config: DaggerConfig) -> RunFolder:
    plan_episodes(config)  # so that a mistake shows before anything is written
    about = _identify(config)
    run = RunFolder(config.out or RUNS / f"dagger-{about.key}")
    resumed = run.about.exists() and run.read_about().key == about.key and not config.overwrite
    if not resumed:
        refuse_overwriting(config, run.path, "metrics.json", "model.onnx", "config.yaml", ROUNDS)
    with run.claimed():
        if not resumed:
            for earlier in run.path.glob(ROUNDS):
                shutil.rmtree(earlier)
            run.history.unlink(missing_ok=True)
            run.write_about(about)
        elif run.metrics.exists() and len(run.read_history()) > config.rounds:
            log.info("These rounds are already finished, in %s.", run.path)
            return run
        run.metrics.unlink(missing_ok=True)
        run.write_config(config.resolved() | {"out": None, "overwrite": False})
        with tracking.tracked(run, config.tracking.enabled):
            _keep_best(run, _run_rounds(config, run))
    return run


def _identify(config: DaggerConfig) -> About:
    recipe = config.model_dump_json(exclude=NOT_IN_KEY | {"rounds": True})
    data = open_dataset(config.data.roots).fingerprint if config.data.roots else ""
    recipe_key = short_key(f"{recipe}{data}{config.start_from}")
    key = short_key(f"{recipe_key}{config.seed}")
    name = f"dagger {config.tracking.name or key}"
    return About(name=name, key=key, recipe_key=recipe_key, data_fingerprint=data)


def _run_rounds(config: DaggerConfig, run: RunFolder) -> list[RunFolder]:
    """Each step skips or resumes what an earlier attempt did."""
    rounds: list[RunFolder] = []
    roots = config.data.roots
    changes: dict[str, Any] = {"data": {}}
    history = run.read_history()
    for number in range(config.rounds + 1):
        log.info("Round %d of %d", number, config.rounds)
        folder = run.path / f"round_{number:02d}"
        if rounds or not roots:
            roots = [*roots, _collect_round(config, folder, number, rounds[-1] if rounds else None)]
        changes["data"]["root"] = roots
        quiet = {"enabled": False, "name": None, "sweep": None}
        step = config.part(
            TrainConfig, out=folder / "run", overwrite=False, tracking=quiet, **changes
        )
        rounds.append(train(step))

        if number == len(history):
            metrics = rounds[-1].read_metrics()
            drive = metrics.get("drive", {})
            history.append(
                {key: metrics[key] for key in ("val_loss", "val_mae", "val_r2", "train_frames")}
                | {
                    f"round_drive/{key}": drive[key]
                    for key in ("departures", "cte_rms_m", "mean_speed_mps")
                    if drive
                }
            )
            files.write_json(run.history, history)
        if number == 0:
            # Later rounds start from these weights, so they must hold out the same frames.
            dataset = open_dataset(roots)
            held_out = dataset.runs(select(dataset, config.data).validation)
            changes["data"]["validation_recordings"] = [*map(dataset.name, held_out)]
            changes["trainer"] = {
                "max_epochs": config.round_epochs or (config.trainer.max_epochs + 1) // 2
            }
        changes["start_from"] = rounds[-1].path
    return rounds


def _collect_round(
    config: DaggerConfig, folder: Path, number: int, student: RunFolder | None
) -> Path:
    done, unfinished = folder / "data", folder / "unfinished_data"
    if not done.exists():
        seed = (
            int(np.random.default_rng([config.seed, number]).integers(2**31))
            if number
            else config.seed
        )
        frames = (config.round_frames or (config.frames + 1) // 2) if student else config.frames
        step = config.part(CollectConfig, out=unfinished, overwrite=True, seed=seed, frames=frames)
        collect(step, config.autopilot.changed(model_path=student.model) if student else None)
        unfinished.replace(done)
    return done


def _keep_best(run: RunFolder, rounds: list[RunFolder]) -> None:
    """The round that drove the held-out circuits best, or the last if none drove."""

    def badness(number: int) -> tuple[float, ...]:
        drive = rounds[number].read_metrics().get("drive")
        scores = (not drive["finished"], drive["departures"], drive["cte_rms_m"]) if drive else ()
        return (*scores, -number)

    number = min(range(len(rounds)), key=badness)
    best = rounds[number]
    for name in (best.model, best.best_checkpoint, best.histogram, *best.drive.glob("*.*")):
        files.copy(name, run.path / name.relative_to(best.path))
    summary = {"best_round": number, "rounds": run.read_history()}
    files.write_json(run.metrics, best.read_metrics() | summary)
    log.info("Round %d did best. Wrote %s and %s", number, run.model, run.metrics)

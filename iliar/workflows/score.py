"""A network on a recording: its steering against the driver's, and a closed-loop replay."""

import logging
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from tabulate import tabulate

from iliar import files
from iliar.analysis.score.metrics import REPLAY_STEP, Trial, summary_rows, trial_metrics
from iliar.analysis.score.verdict import judge
from iliar.camera.jpeg import BrokenImage
from iliar.config.score import ScoreConfig
from iliar.control import safe_stop
from iliar.control.policy import Policy
from iliar.errors import UserError
from iliar.output_folder import output_folder
from iliar.recording import seen_pictures
from iliar.recording.chunk import read_sample
from iliar.recording.dataset import Dataset
from iliar.recording.mixing import common_setup
from iliar.recording.sidecar import LINE_POINTS
from iliar.sim.loop import drive
from iliar.sim.recorded_road import MAX_FRAMES, RecordedRoad, recorded_roads
from iliar.sim.replay import ReplaySimulator
from iliar.workflows import recorded_world
from iliar.workflows.evaluate import check_controller
from iliar.workflows.parallel import Report, run_jobs

RESULTS = ("metrics.json", "report.html")
FEWEST_FRAMES_FOR_WORKERS = 1500  # fewer are done before a worker has started

Samples = list[tuple[Path, int]]  # each one's chunk and offset

log = logging.getLogger(__name__)


def score(config: ScoreConfig) -> dict[str, Any]:
    Policy(config.model_path)  # so that a wrong path shows before a long index is built
    dataset, chosen = recorded_world.open_recordings(config)
    with output_folder(config.out, RESULTS, config.overwrite, "results/score") as out:
        metrics = write_score(config, dataset, chosen, out.staging)
    log_score(config, metrics, out.path)
    return metrics


def write_score(
    config: ScoreConfig, dataset: Dataset, chosen: np.ndarray, out: Path, held_out: bool = False
) -> dict[str, Any]:
    """Score the rows of the mask `chosen`, which `held_out` vouches were not trained on."""
    controller = config.controller.changed(model_path=config.model_path)
    config = config.model_copy(update={"controller": controller})
    config = recorded_world.with_recorded_car(config, dataset, chosen)
    differences = check_controller(config.build_controller(None))
    trial = _try(config, dataset, chosen, held_out)
    metrics = trial_metrics(trial) | {"differences": differences}
    verdict = judge(metrics, "" if trial.roads else recorded_world.why_no_replay(dataset))
    metrics["verdict"] = str(verdict)
    if config.report:
        from iliar.analysis.score.page import score_page  # Matplotlib is slow to load

        shown = config.model_dump(mode="json", exclude={"scene", "teleop", "circuit", "variety"})
        files.write_text(out / "report.html", score_page(trial, metrics, verdict, shown))
    files.write_json(out / "metrics.json", metrics)
    return metrics


def log_score(config: ScoreConfig, metrics: dict[str, Any], out: Path) -> None:
    table = tabulate(summary_rows(metrics), "firstrow", disable_numparse=True, stralign="right")
    written = " and ".join(str(out / name) for name in RESULTS[: 1 + config.report])
    log.info("%s\n%s\nWrote %s", table, metrics["verdict"], written)


def _try(config: ScoreConfig, dataset: Dataset, chosen: np.ndarray, held_out: bool) -> Trial:
    roads, rows = recorded_roads(dataset, chosen), np.flatnonzero(chosen)
    places = dataset.table[["chunk", "offset"]].to_numpy()
    parts: list[Samples] = [
        [(dataset.chunks[chunk], offset) for chunk, offset in places[part].tolist()]
        for part in np.array_split(rows, 1 + len(rows) // MAX_FRAMES)
    ]
    workers = config.workers if len(rows) >= FEWEST_FRAMES_FOR_WORKERS else 1
    total = len(rows) + sum(len(road.rows) for road in roads)
    jobs: list[RecordedRoad | Samples] = [*roads, *parts]
    results = run_jobs(partial(_work, config), jobs, workers, "Scoring", total, "frame")

    predicted_rad = np.full(len(chosen), np.nan)
    predicted_rad[rows] = np.concatenate(results[len(roads) :])
    if missing := int((~np.isfinite(predicted_rad[rows])).sum()):
        told = f"{missing} of {len(rows)} frames do not decode, or the network gives no number"
        if missing == len(rows):
            raise UserError(f"{told}; check the data with `iliar audit`, or train again.")
        log.warning("%s; they are left out of the steering's scores.", told)
    for number, steps in enumerate(results[: len(roads)]):
        steps["road"] = number
    listed = Policy(config.model_path).metadata.get(seen_pictures.METADATA_KEY, "")
    return Trial(
        dataset,
        config.driving.rate_hz,
        chosen,
        ~chosen if held_out else seen_pictures.seen_rows(listed, dataset),
        common_setup(dataset, chosen)[1],
        predicted_rad,
        roads,
        np.concatenate([np.zeros(0, REPLAY_STEP), *results[: len(roads)]]),
    )


def _work(config: ScoreConfig, job: RecordedRoad | Samples, report: Report) -> np.ndarray:
    if isinstance(job, RecordedRoad):
        return _replay(config, job, report)
    return _predict_rad(Policy(config.model_path), job, report)


def _predict_rad(policy: Policy, samples: Samples, report: Report) -> np.ndarray:
    predicted_rad = np.full(len(samples), np.nan)
    for done, (path, offset) in enumerate(samples):
        with path.open("rb", buffering=0) as file:
            measurements, frames = read_sample(file, offset)
        speed_mps = measurements.speed_mps if np.isfinite(measurements.speed_mps) else 0.0
        with suppress(BrokenImage):
            predicted_rad[done] = policy.predict(frames, speed_mps).steering_rad
        report(done + 1)
    return predicted_rad


def _replay(config: ScoreConfig, road: RecordedRoad, report: Report) -> np.ndarray:
    """A REPLAY_STEP for each step."""
    sim = config.build_sim(config.build_world(road, config.seed))
    assert isinstance(sim, ReplaySimulator)
    steps, count, before_s = np.zeros(len(road.rows), REPLAY_STEP), 0, 0.0
    with closing(config.build_controller(None)) as autopilot, _no_braking_warnings():
        if policy := getattr(autopilot, "policy", None):
            sim.size_px = policy.size_px
        for count, step in enumerate(drive(sim, autopilot, start_m=0.0), start=1):
            path_m = np.full(LINE_POINTS, complex(np.nan))
            predicted_m = step.label.predicted_xy_m[:LINE_POINTS] @ (1, 1j)
            path_m[: len(predicted_m)] = step.state.to_car_frame(predicted_m)
            steps[count - 1] = (
                *(0, sim.index, road.rows[sim.index], step.time_s - before_s, step.state[:3]),
                *(sim.offset_m, step.departed, sim.is_handing_over, bool(step.label.stop_reason)),
                path_m.view(float).reshape(-1, 2).clip(-1e4, 1e4),
            )
            before_s = step.time_s
            report(sim.index + 1)
    return steps[:count]


@contextmanager
def _no_braking_warnings() -> Iterator[None]:
    """A replayed car cannot brake, so the time that it would have is a score instead."""
    safe_stop.log.disabled = True
    try:
        yield
    finally:
        safe_stop.log.disabled = False

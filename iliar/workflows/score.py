"""A network on a recording: its steering against the driver's, and a closed-loop replay."""

import logging
import math
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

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
from iliar.recording.chunk import Sample, read_sample
from iliar.recording.dataset import Dataset
from iliar.recording.mixing import common_setup
from iliar.recording.sidecar import LINE_POINTS
from iliar.sim.loop import drive
from iliar.sim.recorded_road import MAX_FRAMES, RecordedRoad, decoded_views, recorded_roads
from iliar.sim.recovery_trial import fails_to_recover
from iliar.sim.replay import ReplaySimulator
from iliar.workflows import recorded_world
from iliar.workflows.evaluate import check_controller
from iliar.workflows.parallel import Report, run_jobs

RESULTS = ("metrics.json", "report.html")
FEWEST_FRAMES_FOR_WORKERS = 1500  # fewer are done before a worker has started

Samples = list[tuple[Path, int]]  # each one's chunk and offset


class Result(NamedTuple):
    predicted_rad: np.ndarray  # for each frame as it was recorded
    steps: np.ndarray  # of REPLAY_STEP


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
    others = np.setdiff1d(rows, np.concatenate([rows[:0], *(road.rows for road in roads)]))
    groups = [others[first : first + MAX_FRAMES] for first in range(0, len(others), MAX_FRAMES)]
    parts: list[Samples] = [
        [(dataset.chunks[chunk], offset) for chunk, offset in places[group].tolist()]
        for group in groups
    ]
    workers = config.workers if len(rows) >= FEWEST_FRAMES_FOR_WORKERS else 1
    jobs: list[RecordedRoad | Samples] = [*roads, *parts]
    results = run_jobs(partial(_work, config), jobs, workers, "Scoring", len(rows), "frame")

    predicted_rad = np.full(len(chosen), np.nan)
    for done, result in zip([*(road.rows for road in roads), *groups], results, strict=True):
        predicted_rad[done] = result.predicted_rad
    if missing := int((~np.isfinite(predicted_rad[rows])).sum()):
        told = f"{missing} of {len(rows)} frames do not decode, or the network gives no number"
        if missing == len(rows):
            raise UserError(f"{told}; check the data with `iliar audit`, or train again.")
        log.warning("%s; they are left out of the steering's scores.", told)
    for number, result in enumerate(results):
        result.steps["road"] = number
    listed = Policy(config.model_path).metadata.get(seen_pictures.METADATA_KEY, "")
    return Trial(
        dataset,
        config.driving.rate_hz,
        chosen,
        ~chosen if held_out else seen_pictures.seen_rows(listed, dataset),
        common_setup(dataset, chosen)[1],
        predicted_rad,
        roads,
        np.concatenate([result.steps for result in results]),
    )


def _work(config: ScoreConfig, job: RecordedRoad | Samples, report: Report) -> Result:
    policy = Policy(config.model_path)
    if isinstance(job, RecordedRoad):
        return _replay(config, policy, job, report)
    predicted_rad = np.empty(len(job))
    for done, (path, offset) in enumerate(job):
        with path.open("rb", buffering=0) as file:
            predicted_rad[done] = _predict_rad(policy, read_sample(file, offset))
        report(done + 1)
    return Result(predicted_rad, np.zeros(0, REPLAY_STEP))


def _predict_rad(policy: Policy, sample: Sample) -> float:
    speed_mps = sample.measurements.speed_mps
    try:
        views = decoded_views(sample.frames, policy.size_px)
    except BrokenImage:
        return math.nan
    return policy.predict_views(views, speed_mps if math.isfinite(speed_mps) else 0.0).steering_rad


def _replay(config: ScoreConfig, policy: Policy, road: RecordedRoad, report: Report) -> Result:
    sim = config.build_sim(config.build_world(road, config.seed))
    assert isinstance(sim, ReplaySimulator)
    steps, count, before_s = np.zeros(len(road.rows), REPLAY_STEP), 0, 0.0
    predicted_rad, sim.size_px = list[float](), policy.size_px
    with closing(config.build_controller(None)) as autopilot, _no_braking_warnings():
        for count, step in enumerate(drive(sim, autopilot, start_m=0.0), start=1):
            path_m = np.full(LINE_POINTS, complex(np.nan))
            predicted_m = step.label.predicted_xy_m[:LINE_POINTS] @ (1, 1j)
            path_m[: len(predicted_m)] = step.state.to_car_frame(predicted_m)
            # The loop resets the autopilot after an intervention, so the trial leaves no trace.
            lost = step.departed and fails_to_recover(sim, autopilot, step)
            steps[count - 1] = (
                *(0, sim.index, road.rows[sim.index], step.time_s - before_s, step.state[:3]),
                *(sim.offset_m, step.departed, lost),
                *(sim.is_handing_over, bool(step.label.stop_reason)),
                path_m.view(float).reshape(-1, 2).clip(-1e4, 1e4),
            )
            before_s = step.time_s
            for index in range(len(predicted_rad), sim.index + 1):  # a step may pass over frames
                predicted_rad.append(_predict_rad(policy, road.recorded(index)))
            report(sim.index + 1)
    return Result(np.array(predicted_rad), steps[:count])


@contextmanager
def _no_braking_warnings() -> Iterator[None]:
    """A replayed car cannot brake, so the time that it would have is a score instead."""
    safe_stop.log.disabled = True
    try:
        yield
    finally:
        safe_stop.log.disabled = False

"""Closed-loop laps by any controller, scored and reported."""

import logging
import math
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from iliar import files
from iliar.analysis.clip import Clip, Moment
from iliar.analysis.drive_log import DriveLog, DriveLogger
from iliar.analysis.latency import Response, estimate_latency, verdict, with_remedy
from iliar.analysis.scores import score_drives, summary_table
from iliar.config.schemas import EvaluateConfig, LapsConfig
from iliar.config.score import REPLAY_TARGET
from iliar.control.base import Controller
from iliar.control.turning import warn_if_too_tight
from iliar.output_folder import output_folder
from iliar.road.circuits import load_circuits
from iliar.road.path import Road
from iliar.sim.base import Simulator
from iliar.sim.loop import Step, drive
from iliar.sim.sensors import PoseSensor
from iliar.sim.stress import StressedSimulator
from iliar.vehicle.messages import State
from iliar.workflows.parallel import Report, run_jobs

# A car that gains less than this share of cruise speed for this long has stopped or turned round.
STALL_SHARE = 0.02
STALL_S = 30.0
CLIP_LEAD_S = 6.0
RESULTS = ("metrics.json", "report.html", "drives")

Laps = tuple[DriveLog, Clip]
Config = TypeVar("Config", bound=LapsConfig)

log = logging.getLogger(__name__)


def evaluate(config: EvaluateConfig) -> dict[str, Any]:
    config, roads = with_roads(config)
    differences = check_controller(config.build_controller(roads[0]))
    with output_folder(config.out, RESULTS, config.overwrite, "results/evaluate") as out:
        results = drive_circuits(config, roads)
        metrics = write_results(config, results, out.staging, differences=differences)
    log_results(config, metrics, out.path)
    return metrics


def check_controller(controller: Controller) -> list[str]:
    """Closes it, and tells how this car differs from the one that it was trained for."""
    with closing(controller):
        differences = controller.differences()
    if differences:
        log.warning("The model was trained for another setup: %s.", "; ".join(differences))
    return differences


def with_roads(config: Config) -> tuple[Config, list[Road]]:
    """In replay the recordings bring the roads, and their own car in place of the config's."""
    if config.sim.target != REPLAY_TARGET:
        return config, load_checked_circuits(config)
    from iliar.workflows.recorded_world import recorded_world  # pandas is slow to load

    return recorded_world(config)


def load_checked_circuits(config: LapsConfig) -> list[Road]:
    config.check_sim()
    roads = load_circuits(config.circuit, config.vehicle)
    for road in roads:
        warn_if_too_tight(config.build_task(road).road, config.vehicle)
    return roads


def log_results(config: LapsConfig, metrics: dict[str, Any], out: Path) -> None:
    written = " and ".join(str(out / name) for name in RESULTS[: 1 + config.report])
    log.info("%s\nWrote %s", summary_table(metrics), written)


def drive_circuits(config: EvaluateConfig, roads: list[Road]) -> list[Laps]:
    total_m = round(sum(_goal_m(config, road) for road in roads))
    return run_jobs(partial(drive_laps, config), roads, config.workers, "Driving", total_m, "m")


def write_results(
    config: LapsConfig, results: Sequence[Laps], out: Path, **more_metrics: Any
) -> dict[str, Any]:
    """Write `RESULTS` into an empty folder, and return the scores."""
    drives, clips = [result[0] for result in results], [result[1] for result in results]
    digits = max(2, len(str(len(drives))))
    for number, drive_log in enumerate(drives, start=1):
        drive_log.save(out / "drives" / f"{number:0{digits}d}.npz")
    responses = [Response.of(drive_log) for drive_log in drives]
    latency = estimate_latency(responses, config.vehicle, config.assumed_latency_s)
    latency = with_remedy(
        latency, config.controller, config.driving.cruise_mps, config.sensors.position_delay_s
    )
    if latency and latency.configured_is_wrong:
        log.warning("%s", verdict(latency))
    metrics = score_drives(drives) | more_metrics | {"latency": latency and latency._asdict()}
    if config.report:
        from iliar.analysis.drive_report import drive_report  # Matplotlib is slow to load

        model_path = (
            config.controller.arguments.get("model_path")
            if config.controller.factory.uses_cameras
            else None
        )
        page = drive_report(metrics, drives, clips, config.resolved(), model_path)
        files.write_text(out / "report.html", page)
    files.write_json(out / "metrics.json", metrics)
    return metrics


def drive_laps(config: LapsConfig, road: Road, report: Report) -> Laps:
    """Unattended: it gives up if the car makes no headway."""
    milestone_m = milestone_s = 0.0

    def making_headway(step: Step, sim: Simulator) -> bool:
        nonlocal milestone_m, milestone_s
        progress_m = step.projection.progress_m
        report(max(progress_m, 0.0))
        if progress_m > milestone_m + STALL_SHARE * config.driving.cruise_mps * STALL_S:
            milestone_m, milestone_s = progress_m, step.time_s
        return step.time_s <= milestone_s + STALL_S

    with closing(config.build_controller(road)) as controller:
        drive_log, clip = run_laps(config, road, controller, making_headway)
    if not drive_log.finished:
        reached_m = drive_log["progress_m"][-1]
        log.warning("The car made no headway on %s after %.0f m.", road.name, reached_m)
    return drive_log, clip


def run_laps(
    config: LapsConfig,
    road: Road,
    controller: Controller,
    carry_on: Callable[[Step, Simulator], bool],
) -> Laps:
    """From a standing start on the start line, until the laps are done or `carry_on` says no."""
    goal_m, line = _goal_m(config, road), config.build_task(road).road
    tightest_m = line.stations_m[
        np.abs(line.points.curvature_per_m[line.stations_m <= goal_m]).argmax()
    ]
    film_from_m = tightest_m - CLIP_LEAD_S * config.driving.cruise_mps
    logger, clip = DriveLogger(line), Clip()
    sensor = PoseSensor(config.sensors, config.seed)
    world = config.stress.delayed(config.build_world(road, config.seed))
    with StressedSimulator(config.build_sim(world), config.stress, config.seed) as sim:
        if config.start.offset_m or config.start.heading_deg or line is not road:
            start = line.sample(0.0)
            heading_rad = float(start.heading_rad) + math.radians(config.start.heading_deg)
            x_m, y_m = start.offset(config.start.offset_m).tolist()
            sim.place(State(x_m, y_m, heading_rad))
        for step in drive(sim, controller, start_m=0.0, sensor=sensor):
            logger.add(step)
            progress_m = step.projection.progress_m
            if config.report and progress_m >= film_from_m and clip.wants(step.time_s):
                clip.film.append(Moment.of(step, sim))
            if config.report and controller.uses_cameras:
                clip.watch(Moment.of(step, sim), step.departed)
            if not carry_on(step, sim) or progress_m >= goal_m:
                break
    return logger.finish(finished=progress_m >= goal_m), clip


def _goal_m(config: LapsConfig, road: Road) -> float:
    return road.lane(config.driving.lane_offset_m).length_m * (
        config.laps if road.closed else min(config.laps, 1)
    )

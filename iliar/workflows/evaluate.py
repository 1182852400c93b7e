"""Closed-loop laps by any controller, scored and reported."""

import logging
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from iliar import files
from iliar.analysis.clip import Clip
from iliar.analysis.drive_log import DriveLog, DriveLogger
from iliar.analysis.scores import score_drives, summary_table
from iliar.config.schemas import EvaluateConfig
from iliar.road.circuits import load_circuits
from iliar.road.path import Road
from iliar.sim.loop import drive
from iliar.workflows.folders import output_folder
from iliar.workflows.parallel import Report, run_jobs

# A car that gains less than this share of cruise speed for this long has stopped or turned round.
STALL_SHARE = 0.02
STALL_S = 30.0
CLIP_LEAD_S = 6.0

log = logging.getLogger(__name__)


def evaluate(config: EvaluateConfig) -> dict[str, Any]:
    roads = load_circuits(config.circuit)
    config.build_controller(roads[0]).close()
    out = output_folder(config, "results", "evaluate", "metrics.json", "report.html")
    metrics = drive_and_report(config, roads, out)
    files.write_json(out / "metrics.json", metrics)
    log.info(
        "%s\nWrote %s and %s", summary_table(metrics), out / "metrics.json", out / "report.html"
    )
    return metrics


def drive_and_report(config: EvaluateConfig, roads: list[Road], out: Path) -> dict[str, Any]:
    """Write `report.html` and the drives' logs, and return the scores."""
    from iliar.analysis.drive_report import drive_report  # Matplotlib is slow to load

    total_m = round(sum(_goal_m(config, road) for road in roads))
    results = run_jobs(partial(drive_laps, config), roads, config.workers, "Driving", total_m, "m")
    drives, clips = [result[0] for result in results], [result[1] for result in results]
    for number, drive_log in enumerate(drives, start=1):
        drive_log.save(out / "drives" / f"{number:02d}.npz")
    metrics = score_drives(drives)
    files.write_text(out / "report.html", drive_report(metrics, drives, clips, config.resolved()))
    return metrics


def drive_laps(config: EvaluateConfig, road: Road, report: Report) -> tuple[DriveLog, Clip]:
    """From a standing start on the start line."""
    goal_m, cruise_mps = _goal_m(config, road), config.driving.cruise_mps
    tightest_m = road.stations_m[
        np.abs(road.points.curvature_per_m[road.stations_m <= goal_m]).argmax()
    ]
    logger, clip = DriveLogger(road), Clip()
    milestone_m = milestone_s = 0.0
    controller = config.build_controller(road)
    with config.build_sim(config.build_world(road, config.seed)) as sim:
        for step in drive(sim, controller, start_m=0.0):
            logger.add(step)
            progress_m = step.projection.progress_m
            report(progress_m)
            if progress_m >= tightest_m - CLIP_LEAD_S * cruise_mps and clip.wants(step.time_s):
                clip.add(step.time_s, sim.frames())
            if progress_m > milestone_m + STALL_SHARE * cruise_mps * STALL_S:
                milestone_m, milestone_s = progress_m, step.time_s
            if progress_m >= goal_m or step.time_s > milestone_s + STALL_S:
                break
    controller.close()
    if progress_m < goal_m:
        log.warning("The car made no headway on %s after %.0f m.", road.name, progress_m)
    return logger.finish(finished=progress_m >= goal_m), clip


def _goal_m(config: EvaluateConfig, road: Road) -> float:
    return road.length_m * (config.laps if road.closed else min(config.laps, 1))

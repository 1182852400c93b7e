"""The `report.html` of some drives."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from iliar.analysis.clip import MAX_DEPARTURES, Clip
from iliar.analysis.dashboard import Dashboard, Trace
from iliar.analysis.drive_log import DriveLog
from iliar.analysis.latency import Latency, verdict
from iliar.analysis.pages import data_uri, figure_uri, image_uri, render_page
from iliar.analysis.scores import summary_rows
from iliar.analysis.track_map import track_map


def drive_report(
    metrics: dict[str, Any],
    drives: Sequence[DriveLog],
    clips: Sequence[Clip],
    config: dict[str, Any],
    model_path: Path | None = None,
) -> str:
    rows = metrics["circuits"]
    filmed = [index for index, clip in enumerate(clips) if clip.film]
    badness = [(row["departures"], row["stops"], row["cte_rms_m"]) for row in rows]
    worst = max(filmed, key=badness.__getitem__, default=None)
    shown = drives[badness.index(max(badness))]
    latency = metrics.get("latency") and Latency(**metrics["latency"])
    return render_page(
        "drive.html",
        metrics=metrics,
        table=summary_rows(metrics),
        maps=[
            (drive.road.name, figure_uri(track_map(drive, metrics["cte_max_m"])))
            for drive in drives
        ],
        clip=worst is not None and (rows[worst]["circuit"], data_uri(clips[worst].webp(), "webp")),
        dashboard=(shown.road.name, _dashboard_uri(shown, config["vehicle"])),
        saliency=_saliency(model_path, clips[worst]) if model_path and worst is not None else [],
        departures=_departures(drives, clips),
        stops=_stops(drives, clips),
        latency=latency,
        latency_verdict=verdict(latency),
        config=yaml.safe_dump(config, sort_keys=False),
    )


def _saliency(model_path: Path, clip: Clip) -> list[tuple[str, str]]:
    from iliar.analysis.saliency import CameraAttention, highlighted, saliency_rad
    from iliar.control.policy import Policy

    policy = Policy(model_path)
    attention = CameraAttention(policy)
    pictures = []
    for time_s, speed_mps, frames, *_ in (clip.film[0], clip.film[len(clip.film) // 2]):
        changes_rad = saliency_rad(policy, frames, speed_mps)
        caption = f"At {time_s:.1f} s; the strongest tint is {changes_rad.max():.2f} rad."
        if (shares := attention.shares(frames, speed_mps)) is not None:
            caption += " Attention: left {:.0%}, centre {:.0%}, right {:.0%}.".format(*shares)
        pictures.append((image_uri(highlighted(frames, changes_rad)), caption))
    return pictures


def _departures(
    drives: Sequence[DriveLog], clips: Sequence[Clip]
) -> list[tuple[str, list[tuple[str, str]]]]:
    pairs = zip(drives, clips, strict=True)
    seen = [(drive.road.name, moments) for drive, clip in pairs for moments in clip.departures]
    return [
        (
            f"{name}, at {moments[-1].time_s:.1f} s",
            [
                (
                    image_uri(moment.picture()),
                    f"{moment.time_s - moments[-1].time_s:.1f} s, {moment.speed_mps:.1f} m/s",
                )
                for moment in moments
            ],
        )
        for name, moments in seen[:MAX_DEPARTURES]
    ]


def _stops(drives: Sequence[DriveLog], clips: Sequence[Clip]) -> list[tuple[str, str]]:
    pairs = zip(drives, clips, strict=True)
    seen = [(drive.road.name, moment) for drive, clip in pairs for moment in clip.stops]
    return [
        (image_uri(moment.picture()), f"{name}, at {moment.time_s:.1f} s: {moment.stop_reason}.")
        for name, moment in seen[:MAX_DEPARTURES]
    ]


def _dashboard_uri(drive: DriveLog, vehicle: dict[str, Any]) -> str:
    dashboard = Dashboard(vehicle["max_brake_nm"], (1080, 620), vehicle["scale"])
    dashboard.set_road(drive.road)
    xy_m = np.c_[drive["x_m"], drive["y_m"]]
    predicted_xy_m = drive.predicted_xy_m(-1)
    dashboard.show(
        Trace(drive["time_s"], drive.measurements(), xy_m, predicted_xy_m, drive["confidence"])
    )
    return figure_uri(dashboard.figure)

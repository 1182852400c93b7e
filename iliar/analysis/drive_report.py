"""The `report.html` of some drives."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import yaml

from iliar.analysis.clip import Clip
from iliar.analysis.dashboard import Dashboard, Trace
from iliar.analysis.drive_log import DriveLog
from iliar.analysis.latency import Latency, verdict
from iliar.analysis.pages import data_uri, figure_uri, render_page
from iliar.analysis.scores import summary_rows
from iliar.analysis.track_map import track_map


def drive_report(
    metrics: dict[str, Any],
    drives: Sequence[DriveLog],
    clips: Sequence[Clip],
    config: dict[str, Any],
) -> str:
    rows = metrics["circuits"]
    filmed = [index for index, clip in enumerate(clips) if clip.frames]
    badness = [(row["departures"], row["cte_rms_m"]) for row in rows]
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
        dashboard=(shown.road.name, _dashboard_uri(shown, config["vehicle"]["max_brake_nm"])),
        latency=latency,
        latency_verdict=verdict(latency),
        config=yaml.safe_dump(config, sort_keys=False),
    )


def _dashboard_uri(drive: DriveLog, max_brake_nm: float) -> str:
    dashboard = Dashboard(max_brake_nm, size_px=(1080, 620))
    dashboard.set_road(drive.road)
    xy_m = np.c_[drive["x_m"], drive["y_m"]]
    dashboard.show(Trace(drive["time_s"], drive.measurements(), xy_m, drive.predicted_xy_m(-1)))
    return figure_uri(dashboard.figure)

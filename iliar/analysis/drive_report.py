"""The `report.html` of some drives."""

from collections.abc import Sequence
from typing import Any

import yaml

from iliar.analysis.clip import Clip
from iliar.analysis.drive_log import DriveLog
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
    worst = max(filmed, key=lambda i: (rows[i]["departures"], rows[i]["cte_rms_m"]), default=None)
    return render_page(
        "drive.html",
        metrics=metrics,
        table=summary_rows(metrics),
        maps=[
            (drive.road.name, figure_uri(track_map(drive, metrics["cte_max_m"])))
            for drive in drives
        ],
        clip=worst is not None and (rows[worst]["circuit"], data_uri(clips[worst].webp(), "webp")),
        config=yaml.safe_dump(config, sort_keys=False),
    )

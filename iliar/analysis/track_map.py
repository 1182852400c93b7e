"""A circuit from above, with the car's track coloured by its error."""

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from iliar.analysis.drive_log import DriveLog

MAX_SEGMENTS = 2500


def track_map(drive: DriveLog, worst_m: float) -> Figure:
    figure = Figure(figsize=(5.2, 4))
    axes = figure.add_axes((0.02, 0.02, 0.8, 0.96))
    axes.plot(*drive.road.xy_m.T, color="0.85", linewidth=8)

    # Thinned to a drawable number of segments, each keeping its worst error.
    starts = np.arange(0, len(drive.steps), len(drive.steps) // MAX_SEGMENTS + 1)
    error_m = np.maximum.reduceat(np.abs(drive["cte_m"]), starts)
    xy_m = np.c_[drive["x_m"], drive["y_m"]]
    corners_m = xy_m[np.r_[starts, -1]]
    track = LineCollection(
        list(np.stack([corners_m[:-1], corners_m[1:]], axis=1)),
        array=error_m,
        cmap="viridis",
        clim=(0, max(worst_m, 0.01)),
        linewidth=3,
        capstyle="round",
        zorder=3,
    )
    axes.add_collection(track)
    axes.plot(*xy_m[0], "ko", label="start", zorder=4)
    if drive["departed"].any():
        axes.plot(*xy_m[drive["departed"] > 0].T, "rx", markersize=9, label="departure", zorder=5)
    axes.legend(loc="upper right", fontsize=8)
    axes.set_aspect("equal", "datalim")
    axes.set_axis_off()
    figure.colorbar(track, figure.add_axes((0.84, 0.1, 0.03, 0.8)), label="|CTE| (m)")
    return figure

"""The part of the audit's page that shows whether the car's geometry fits its pictures."""

from contextlib import suppress
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from iliar.analysis.audit.calibration import Calibration, Estimate
from iliar.analysis.clip import draw_path
from iliar.analysis.pages import figure_uri, image_uri
from iliar.camera import jpeg
from iliar.recording.dataset import Dataset
from iliar.recording.geometry import mounted_cameras, read_geometry

PATH_COUNT = 6
WIDTH_PX = 400


def geometry_section(
    dataset: Dataset, rows: np.ndarray, found: Calibration | None
) -> dict[str, Any]:
    """For the template."""
    return {
        "paths": _paths(dataset, rows),
        "table": found and _table(found),
        "turning": found and figure_uri(_turning(found)),
    }


def _table(found: Calibration) -> list[list[str]]:
    def row(name: str, given: float, estimate: Estimate, digits: int) -> list[str]:
        return [name, f"{given:g}", f"{estimate.value:z.{digits}f} ± {estimate.error:.{digits}f}"]

    setup = found.setup
    rows = [row("camera's pitch down (°)", setup.camera.pitch_down_deg, found.pitch_down_deg, 1)]
    if found.follows_steering:
        rows += [row("steering's scale", 1, found.gain, 2)] if found.has_speed else []
        rows.append(row("steering's offset (rad)", 0, found.offset_rad, 3))
        rows.append(
            row("delay from label to picture (s)", setup.vehicle.latency_s, found.latency_s, 2)
        )
    return [["", "the data says", "the pictures show"], *rows]


def _turning(found: Calibration) -> Figure:
    figure = Figure(figsize=(10, 2.6), layout="constrained")
    axes = figure.subplots()
    axes.plot(
        found.steered_radps, color="k", linewidth=1, label="from the steering, at the best delay"
    )
    axes.plot(found.seen_radps, ".", color="C0", markersize=3, label="in the pictures")
    axes.set(xlabel="pairs of frames, in the order of the drive", ylabel="yaw rate (rad/s)")
    figure.legend(loc="outside upper center", ncols=2, frameon=False)
    return figure


def _paths(dataset: Dataset, rows: np.ndarray) -> list[tuple[str, str]]:
    """Frames from a sharp right turn to a sharp left one, each with its path label."""
    geometry, pictures = read_geometry(dataset), []
    rows = rows[np.isfinite(geometry.lines_ahead_m[rows, -1, 0])]
    rows = rows[np.argsort(geometry.lines_ahead_m[rows, 8, 1])]
    chosen = np.unique(np.linspace(0.02, 0.98, PATH_COUNT) * len(rows) // 1).astype(int)
    for row in rows[chosen] if len(rows) else ():
        setup = dataset.setups[dataset.table.chunk.iloc[row]]
        assert setup is not None
        cameras = mounted_cameras(setup, geometry.mounts[row])
        size_px = (max(WIDTH_PX * setup.camera.height_px // setup.camera.width_px, 1), WIDTH_PX)
        with suppress(jpeg.BrokenImage):
            picture = jpeg.resize(jpeg.decode(dataset.frames(row).centre), size_px)
            picture = draw_path(picture, cameras[len(cameras) // 2], geometry.lines_ahead_m[row])
            pictures.append((image_uri(picture), dataset.name(np.array([row])).rpartition("-")[0]))
    return pictures

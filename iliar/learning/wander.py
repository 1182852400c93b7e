"""Takes a person's wandering out of the labels of their drive.

A path from hindsight starts at the car, however far that had strayed. A network would learn those
mistakes by heart, and tell warps from them by their artefacts, so it would hardly steer back. But
it first learns what all frames share: the line that the driver meant. Before each epoch, the labels
are moved sideways onto the line that it sees by then.
"""

from typing import Any

import numpy as np
import pytorch_lightning as pl
from scipy.ndimage import gaussian_filter1d

from iliar.learning.data import DrivingData
from iliar.learning.predicted_paths import predict_paths_m
from iliar.recording.geometry import DatasetGeometry, read_geometry
from iliar.recording.hindsight import STEADYING_S, distances_m
from iliar.recording.sidecar import LINE_POINTS

FIRST_EPOCH = 3  # counted from 0; a younger network's own errors would become labels
FRAME_STRIDE = 3
COMPARED_POINT = 2  # the nearest of a path that is well in view
# A standard deviation. Over longer times the driver is right, or the network's errors would stay.
SLOWEST_WANDER_S = 8.0
MIN_WANDER_WHEELBASES = 0.035  # RMS; less is mostly the network's error


class RemoveWander(pl.Callback):
    """It keeps no state, so a resumed run gets the labels that an unbroken one would."""

    def on_train_epoch_start(self, trainer: Any, module: Any) -> None:
        data: DrivingData = trainer.datamodule
        if data.removes_wander and trainer.current_epoch >= FIRST_EPOCH:
            seen_lines_m = predict_paths_m(
                module.network, data, data.selection.train[::FRAME_STRIDE]
            )
            data.move_line(corrections_m(read_geometry(data.dataset), seen_lines_m))


def corrections_m(geometry: DatasetGeometry, seen_lines_m: np.ndarray) -> np.ndarray:
    """(N, LINE_POINTS): how far left of each point of the driven paths the seen line lies.

    `seen_lines_m` are NaN for frames that the network was not shown.
    """
    before_m, driven_m, after_m = (
        _point_m(geometry.lines_ahead_m, COMPARED_POINT + step) for step in (-1, 0, 1)
    )
    forward = np.exp(1j * np.angle(after_m - before_m))
    left_m = ((_point_m(seen_lines_m, COMPARED_POINT) - driven_m) * forward.conj()).imag
    known = np.isfinite(left_m) & geometry.in_hindsight
    moves_m = np.zeros((len(left_m), LINE_POINTS), np.float32)
    wander_wheelbases = np.zeros(len(left_m))
    for run in geometry.runs:
        if (own := known[run.rows]).any():
            values_m = np.interp(run.time_s, run.time_s[own], left_m[run.rows[own]])
            steady_m, mean_m = (
                gaussian_filter1d(values_m, spread_s * run.setup.rate_hz)
                for spread_s in (STEADYING_S, SLOWEST_WANDER_S)
            )
            wander_m = steady_m - mean_m
            along_m, wheelbase_m = distances_m(run.poses), run.setup.vehicle.wheelbase_m
            ahead_m = wheelbase_m * (np.arange(LINE_POINTS) - COMPARED_POINT)
            moves_m[run.rows] = np.interp(along_m[:, None] + ahead_m, along_m, wander_m)
            wander_wheelbases[run.rows] = wander_m / wheelbase_m
    wanders = known.any() and wander_wheelbases[known].std() > MIN_WANDER_WHEELBASES
    return moves_m * geometry.in_hindsight[:, None] * wanders


def _point_m(lines_m: np.ndarray, number: int) -> np.ndarray:
    return lines_m[:, number, 0] + 1j * lines_m[:, number, 1]

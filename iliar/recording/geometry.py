"""Each frame's place in the world, as arrays with a row for each row of a dataset."""

from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from iliar.camera.rig import Camera
from iliar.car_setup import CarSetup
from iliar.recording import hindsight
from iliar.recording.dataset import Dataset
from iliar.recording.sidecar import LINE_POINTS, read_sidecar

NO_CAR = "the data does not say which car and camera recorded it"


class DatasetGeometry(NamedTuple):
    """What is not known is NaN."""

    poses: np.ndarray  # (N, 3), as recorded
    # (N, LINE_POINTS, 2): the expert's line if it was recorded, or else where the car then drove.
    lines_ahead_m: np.ndarray
    in_hindsight: np.ndarray  # (N,): whether it is the latter
    mounts: np.ndarray  # (N, 3); the setup's, where a frame has none of its own
    pushed: np.ndarray  # (N,): whether noise or a network moved the car, and not its label
    runs: list[hindsight.DrivenRun]  # those that have a line to follow


@lru_cache(maxsize=1)  # labels, their scale and the warps all ask for it
def read_geometry(dataset: Dataset) -> DatasetGeometry:
    table = dataset.table
    poses, mounts = np.full((2, len(table), 3), np.nan)
    flat_lines_m = np.full((len(table), 2 * LINE_POINTS), np.nan, np.float32)
    positions, pushed = table.position.to_numpy(), table.deliberate_recoveries.to_numpy(copy=True)
    for chunk, rows in table.groupby("chunk").indices.items():
        if (setup := dataset.setups[chunk]) is None:
            continue
        rig, sidecar = setup.camera, None
        mounts[rows] = rig.height_m, rig.pitch_down_deg, rig.side_yaw_deg
        with suppress(ValueError):  # the index has told of it
            sidecar = read_sidecar(dataset.chunks[chunk])
        if sidecar is None:
            continue
        if sidecar.origin.source == "teleop":  # a person who takes over really steers the car
            pushed[rows] = False
        for row in rows if (frames := sidecar.geometry or []) else ():
            columns = (poses, flat_lines_m, mounts)
            for column, value in zip(columns, frames[positions[row]], strict=True):
                if value is not None:
                    column[row] = value

    lines_m, runs = flat_lines_m.reshape(-1, LINE_POINTS, 2), []
    unrecorded = np.isnan(lines_m[:, 0, 0])
    for run in hindsight.driven_runs(dataset, poses, pushed):
        lacking = unrecorded[run.rows]
        if not (lacking & pushed[run.rows]).any():
            runs.append(run)
            if lacking.any():
                driven_m = hindsight.lines_ahead_m(run.poses, run.setup.vehicle.wheelbase_m)
                lines_m[run.rows[lacking]] = driven_m[lacking]
    in_hindsight = unrecorded & np.isfinite(lines_m[:, 0, 0])
    return DatasetGeometry(poses, lines_m, in_hindsight, mounts, pushed, runs)


def mounted_cameras(setup: CarSetup, mount: np.ndarray) -> list[Camera]:
    """As they were for a frame with that row of `mounts`."""
    keys = dict(zip(("height_m", "pitch_down_deg", "side_yaw_deg"), mount.tolist(), strict=True))
    return setup.camera.nominal.model_copy(update=keys).cameras


def why_no_path(dataset: Dataset) -> str:
    """The fact that most frames lack for a path label, with its remedy; empty if none does."""
    geometry, table = read_geometry(dataset), dataset.table
    unlabelled = np.isnan(geometry.lines_ahead_m[:, 0, 0])
    no_speed = ~(table.speed_mps.abs() > 0).groupby(table.recording).transform("any").to_numpy()
    causes = {
        NO_CAR: np.isnan(geometry.mounts[:, 0]),
        "noise or a network moved the car, and the expert's line was not recorded; "
        "collect it again": unlabelled & geometry.pushed,
        "the data has neither a speed nor odometry; convert it again with "
        "conversion.speed_mps=SPEED": no_speed & np.isnan(geometry.poses[:, 0]),
    }
    return next((cause for cause, rows in causes.items() if rows.mean() > 0.5), "")

"""Each frame's place in the world, as arrays with a row for each row of a dataset."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from iliar.recording.dataset import Dataset
from iliar.recording.sidecar import LINE_POINTS, read_sidecar


class DatasetGeometry(NamedTuple):
    """The fields of `sidecar.Geometry`. What is not known is NaN."""

    poses: np.ndarray  # (N, 3)
    lines_ahead_m: np.ndarray  # (N, LINE_POINTS, 2)
    mounts: np.ndarray  # (N, 3); the setup's, where a frame has none of its own


@lru_cache(maxsize=1)  # labels, their scale and the warps all ask for it
def read_geometry(dataset: Dataset) -> DatasetGeometry:
    table = dataset.table
    poses, mounts = np.full((2, len(table), 3), np.nan)
    lines_m = np.full((len(table), 2 * LINE_POINTS), np.nan, np.float32)
    positions = table.position.to_numpy()
    for chunk, rows in table.groupby("chunk").indices.items():
        if (setup := dataset.setups[chunk]) is None:
            continue
        rig = setup.camera
        mounts[rows] = rig.height_m, rig.pitch_down_deg, rig.side_yaw_deg
        sidecar = read_sidecar(dataset.chunks[chunk])
        for row in rows if sidecar and sidecar.geometry else ():
            frame = sidecar.geometry[positions[row]]  # type: ignore[union-attr, index]
            for column, value in zip((poses, lines_m, mounts), frame, strict=True):
                if value is not None:
                    column[row] = value
    return DatasetGeometry(poses, lines_m.reshape(-1, LINE_POINTS, 2), mounts)

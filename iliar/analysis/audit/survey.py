"""One pass over every image of a dataset."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from iliar.camera import jpeg
from iliar.control.policy import Policy
from iliar.recording.chunk import read_sample

THUMBNAIL_PX = (32, 32)
SURVEY = np.dtype(
    [
        ("broken", bool),
        # For each camera, from 0 to 255; NaN where there is none.
        ("brightest", np.float32, 3),
        ("change", np.float32, 3),  # the most that any part differs from the frame before
        ("predicted_rad", np.float32),
    ]
)

Part = list[tuple[Path, list[int]]]  # chunks, with the offsets of their valid samples


def survey_part(model_path: Path | None, part: Part, report: Callable[[float], None]) -> np.ndarray:
    """A row of SURVEY for each sample."""
    policy = Policy(model_path) if model_path else None
    rows = np.zeros(sum(len(offsets) for _, offsets in part), SURVEY)
    rows["brightest"] = rows["change"] = rows["predicted_rad"] = np.nan
    done, before = 0, None
    for path, offsets in part:
        with path.open("rb") as file:
            for offset in offsets:
                measurements, frames = read_sample(file, offset)
                row, done = rows[done], done + 1
                try:
                    views = np.array(jpeg.decode_views(frames, THUMBNAIL_PX), np.int16).reshape(
                        3, -1
                    )
                except jpeg.BrokenImage:
                    row["broken"] = True
                    continue
                absent = np.where(list(map(bool, frames)), 0, np.nan)
                row["brightest"] = views.max(axis=1) + absent
                if before is not None:
                    row["change"] = np.abs(views - before).max(axis=1) + absent
                before = views
                if policy is not None:
                    speed_mps = np.nan_to_num(measurements.speed_mps)
                    row["predicted_rad"] = policy.predict(frames, speed_mps).steering_rad
        report(done)
    return rows

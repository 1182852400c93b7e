"""Whether recordings may train one network together: the same car, and no frame labelled twice."""

import math

import numpy as np
import pandas as pd

from iliar.car_setup import LINE_KEY, CarSetup, Difference
from iliar.errors import UserError
from iliar.recording.dataset import Dataset

# What changes the right steering for a picture, and by how much two recordings may differ in it:
# as a share, and in the key's own unit. A steering ratio converts exactly, so it is not here.
TOLERANCES = {
    "vehicle.wheelbase_m": (0.02, 0.0),
    "vehicle.latency_s": (0.0, 0.05),
    "vehicle.steering_time_constant_s": (0.0, 0.05),
    "camera.height_m": (0.05, 0.0),
    "camera.forward_m": (0.2, 0.0),
    "camera.pitch_down_deg": (0.0, 2.0),
    "camera.field_of_view_deg": (0.03, 0.0),
    "camera.side_yaw_deg": (0.0, 2.0),
    "camera.aspect_ratio": (0.03, 0.0),
    LINE_KEY: (0.05, 0.0),
}
# Fewer shared pictures can be chance, as when two simulated drives start from the same pose.
MIN_SHARED_PICTURES = 5
MIN_SHARED_SHARE = 0.5


def common_setup(dataset: Dataset, used: np.ndarray) -> tuple[CarSetup | None, np.ndarray]:
    """The setup behind most of the `used` frames, and every row's steering for that car."""
    table = dataset.table
    steering_rad = table.steering_rad.to_numpy()
    first_chunks: dict[CarSetup, int] = {}
    counts: dict[CarSetup, int] = {}
    for chunk, count in table.chunk[used].value_counts(sort=False).items():
        if (setup := dataset.setups[chunk]) is not None:
            first_chunks.setdefault(setup, chunk)
            counts[setup] = counts.get(setup, 0) + count
    if not counts:
        return None, steering_rad
    main = max(counts, key=counts.__getitem__)
    for other, chunk in first_chunks.items():
        if conflicts := [each for each in main.differences(other) if _conflicts(each)]:
            told = ", ".join(
                f"{key} {ours:g} against {theirs:g}" for key, ours, theirs in conflicts
            )
            raise UserError(
                f"{dataset.chunks[first_chunks[main]].parent} and {dataset.chunks[chunk].parent} "
                f"are of different cars or lines ({told}), so their labels mean different things; "
                "give one of them as data.root=, or leave one out with data.exclude=."
            )
    ratio = main.vehicle.steering_ratio
    scales = [ratio / each.vehicle.steering_ratio if each else 1.0 for each in dataset.setups]
    assumed = tuple(sorted({key for setup in counts for key in setup.assumed}))
    scaled_rad = steering_rad * np.array(scales)[table.chunk.to_numpy()]
    return main.model_copy(update={"assumed": assumed}), scaled_rad


def _conflicts(difference: Difference) -> bool:
    if difference.key not in TOLERANCES:
        return False
    share, amount = TOLERANCES[difference.key]
    return not math.isclose(difference.ours, difference.theirs, rel_tol=share, abs_tol=amount)


def refuse_relabelled(dataset: Dataset, used: np.ndarray, steering_rad: np.ndarray) -> None:
    """One source converted twice, say to mend its sign, has each picture with two labels."""
    pictures = dataset.table.assign(steering_rad=steering_rad)[used]
    pictures = pictures.drop_duplicates(["recording", "picture_crc32"])
    pictures = pictures[["recording", "picture_crc32", "steering_rad"]]
    sizes = pictures.recording.value_counts()
    later = pictures.duplicated("picture_crc32")
    pairs = pd.merge(pictures[~later], pictures[later], on="picture_crc32")
    for (first, second), pair in pairs.groupby(["recording_x", "recording_y"]):
        enough = max(MIN_SHARED_PICTURES, MIN_SHARED_SHARE * min(sizes[first], sizes[second]))
        if len(pair) >= enough and not np.allclose(pair.steering_rad_x, pair.steering_rad_y):
            raise UserError(
                f"{dataset.recordings[first]} and {dataset.recordings[second]} hold the same "
                "pictures with different steering, as when one source is converted twice; "
                "remove the wrong one, or leave it out with data.exclude=."
            )


def same_moments(dataset: Dataset, marked: np.ndarray) -> np.ndarray:
    """A mask of the `marked` frames and their twins, from the same drive in another scene."""
    values = dataset.table[["steering_rad", "speed_mps", "cte_m"]]
    keys = pd.util.hash_pandas_object(values, index=False).to_numpy()
    # Without a CTE the values are too coarse to tell one moment from another.
    distinctive = (values.cte_m.abs() > 1e-6).to_numpy()
    recording = dataset.table.recording.to_numpy()
    twins = distinctive & np.isin(keys, keys[marked & distinctive])
    # A repeat within the marked frames' own recording is a car at rest, or a constant reading.
    own = pd.MultiIndex.from_arrays([keys, recording])
    return marked | (twins & ~own.duplicated(keep=False))

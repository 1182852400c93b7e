"""The car that a recording or a model belongs to."""

import math
from typing import Any, NamedTuple

from iliar.camera.rig import Rig
from iliar.settings import Positive, Settings
from iliar.vehicle.parameters import Vehicle

LINE_KEY = "driving.lane_offset_m"
# They change the files or the pictures' sharpness, but not what a picture or a label means.
IGNORED_KEYS = ("camera.jpeg_quality", "camera.width_px", "camera.height_px")


class Difference(NamedTuple):
    key: str  # as in the config
    ours: Any
    theirs: Any


class CarSetup(Settings):
    """It travels from the recorder through the dataset and the checkpoint to the ONNX file."""

    vehicle: Vehicle
    camera: Rig
    rate_hz: Positive
    lane_offset_m: float  # of the line that was followed, from the centre line
    # Config keys, or whole groups, that nobody measured or stated: "camera", "vehicle.latency_s".
    assumed: tuple[str, ...] = ()

    def is_assumed(self, key: str) -> bool:
        return key in self.assumed or key.partition(".")[0] in self.assumed

    @property
    def symmetric(self) -> bool:
        """Whether a mirrored drive is known to be as good as the drive itself."""
        return self.lane_offset_m == 0 and not self.is_assumed(LINE_KEY)

    def by_key(self) -> dict[str, Any]:
        groups = {"vehicle": self.vehicle, "camera": self.camera}
        values = {f"{group}.{key}": value for group, each in groups.items() for key, value in each}
        return values | {
            "camera.aspect_ratio": self.camera.width_px / self.camera.height_px,
            "driving.rate_hz": self.rate_hz,
            LINE_KEY: self.lane_offset_m,
        }

    def differences(self, other: "CarSetup") -> list[Difference]:
        theirs = other.by_key()
        return [
            Difference(key, ours, theirs[key])
            for key, ours in self.by_key().items()
            if key not in IGNORED_KEYS and not _same(ours, theirs[key])
        ]


def _same(ours: Any, theirs: Any) -> bool:
    if isinstance(ours, float) and isinstance(theirs, float):
        return math.isclose(ours, theirs, rel_tol=1e-3, abs_tol=1e-9)
    return ours == theirs

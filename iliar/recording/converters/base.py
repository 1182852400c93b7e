"""What every converter takes and gives."""

import math
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from iliar.camera import jpeg
from iliar.car_setup import CarSetup
from iliar.errors import UserError
from iliar.recording.chunk import Sample
from iliar.recording.converters.settings import Conversion
from iliar.recording.plausibility import MAX_LOCK_SHARE
from iliar.vehicle.parameters import Vehicle

QUALITY = 95  # for images that are not JPEGs yet
MAX_IMAGE_MB = 32
RATE_KEY = "driving.rate_hz"
LOCK_KEY = "vehicle.max_steering_rad"
SCALE_KEY = "conversion.steering_scale"
COLUMNS_KEY = "conversion.columns"
SPEED = "speed_mps"  # in `CarSetup.assumed`, where the stored speed was not measured
IN_REVERSE = "driven in reverse"

Pose = tuple[float, float, float]  # x_m, y_m, heading_rad


class Request(NamedTuple):
    conversion: Conversion
    # For a kind of source: what the user said of the car, with the usual values for the rest.
    setup_for: Callable[[str], CarSetup]


class Converted(NamedTuple):
    sample: Sample
    time_s: float
    pose: Pose | None = None
    session: str = ""  # a new one starts a new recording


class Skipped(NamedTuple):
    reason: str
    where: str
    is_damage: bool = True  # or left out on purpose


class Source(NamedTuple):
    kind: str
    understood: str  # what its values were read from, for the user to check
    frame_count: int
    scales: dict[str, float]  # ours = the source's × scale
    frames: Iterator[Converted | Skipped]
    has_speed: bool
    found: Mapping[str, Any] = {}  # what the source tells of its car, by config key
    assumed: tuple[str, ...] = ()  # which of `found` are only guesses, and perhaps SPEED


def lock_scale_rad(conversion: Conversion, vehicle: Vehicle) -> float:
    """From a share of full lock, positive to the right, to our steering-wheel angle."""
    full_lock_rad = math.radians(conversion.full_lock_deg) * vehicle.steering_ratio
    return -full_lock_rad * conversion.steering_scale


def check_lock_share(steering: float, where: str) -> None:
    if abs(steering) > MAX_LOCK_SHARE:
        raise UserError(
            f"{where}: steering is {steering:g}, not between -1 and 1; give it as a share of full "
            "lock, or in a table name its unit, as in 'steering_deg'."
        )


def lock_for(largest_rad: float, vehicle: Vehicle) -> dict[str, float]:
    """For `Source.found`: a wider lock, if the car is known to have steered beyond this one."""
    return {LOCK_KEY: largest_rad} if largest_rad > vehicle.max_steering_rad else {}


def rate_of(times_s: np.ndarray) -> dict[str, float]:
    """For `Source.found`: the usual rate of these times, if they show one."""
    steps_s = np.diff(times_s)
    steps_s = steps_s[steps_s > 0]
    if not len(steps_s):
        return {}
    # The mean of the ordinary steps sees through both rounded times and pauses.
    return {RATE_KEY: float(f"{1 / steps_s[steps_s < 1.9 * np.median(steps_s)].mean():.3g}")}


def read_jpeg(path: Path) -> bytes:
    """A JPEG stays as it is, byte for byte. Raises `BrokenImage`."""
    try:
        if not path.is_file() or path.stat().st_size > MAX_IMAGE_MB * 2**20:
            raise jpeg.BrokenImage(f"image missing or over {MAX_IMAGE_MB} MB")
        image = path.read_bytes()
    except OSError as error:
        raise jpeg.BrokenImage(f"image unreadable ({error.strerror})") from error
    rgb = jpeg.decode_any(image)
    return image if image.startswith(jpeg.START_OF_IMAGE) else jpeg.encode(rgb, QUALITY)

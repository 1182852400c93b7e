"""What every converter takes and gives."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from iliar.camera import jpeg
from iliar.errors import UserError
from iliar.recording.chunk import Sample
from iliar.recording.converters.settings import Conversion
from iliar.vehicle.parameters import Vehicle

QUALITY = 95  # for images that are not JPEGs yet
MAX_IMAGE_MB = 32
# A joystick's calibration may overshoot a little; more than this is another unit.
MAX_LOCK_SHARE = 1.2


class Converted(NamedTuple):
    sample: Sample
    time_s: float | None
    session: str = ""  # a new one starts a new recording


class Skipped(NamedTuple):
    reason: str
    where: str
    is_damage: bool = True  # or left out on purpose


class Source(NamedTuple):
    kind: str
    frame_count: int | None
    scales: dict[str, float]  # ours = the source's × scale
    frames: Iterator[Converted | Skipped]


def lock_scale_rad(conversion: Conversion, vehicle: Vehicle) -> float:
    """From a share of full lock, positive to the right, to our steering-wheel angle."""
    full_lock_rad = math.radians(conversion.full_lock_deg) * vehicle.steering_ratio
    return -full_lock_rad * conversion.steering_scale


def check_lock_share(steering: float, where: str) -> None:
    if abs(steering) > MAX_LOCK_SHARE:
        raise UserError(
            f"{where}: steering is {steering:g}, not between -1 and 1; "
            "give it as a share of full lock."
        )


def read_jpeg(path: Path) -> bytes:
    """Raises `BrokenImage`."""
    try:
        if not path.is_file() or path.stat().st_size > MAX_IMAGE_MB * 2**20:
            raise jpeg.BrokenImage(f"image missing or over {MAX_IMAGE_MB} MB")
        return as_jpeg(path.read_bytes())
    except OSError as error:
        raise jpeg.BrokenImage(f"image unreadable ({error.strerror})") from error


def as_jpeg(image: bytes) -> bytes:
    """A JPEG stays as it is, byte for byte. Raises `BrokenImage`."""
    if image.startswith(b"\xff\xd8"):
        jpeg.decode(image)
        return image
    bgr = cv2.imdecode(np.frombuffer(image, np.uint8), cv2.IMREAD_COLOR) if image else None
    if bgr is None:
        raise jpeg.BrokenImage("empty or unknown image")
    return jpeg.encode(cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB), QUALITY)

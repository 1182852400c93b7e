"""Where the cameras sit and what they deliver."""

import math
from typing import Annotated, NamedTuple

from pydantic import Field

from iliar.settings import Positive, Settings

Pixels = Annotated[int, Field(ge=16, le=4096)]


class Frames(NamedTuple):
    """One JPEG from each camera. A car with one camera leaves the sides empty."""

    left: bytes
    centre: bytes
    right: bytes


class Rig(Settings):
    """Three pinhole cameras at one point on the car's axis."""

    width_px: Pixels
    height_px: Pixels
    height_m: Positive
    forward_m: float
    pitch_down_deg: Annotated[float, Field(ge=-20, le=60)]
    field_of_view_deg: Annotated[float, Field(ge=10, le=150)]
    side_yaw_deg: Annotated[float, Field(ge=0, le=180)]
    jpeg_quality: Annotated[int, Field(ge=1, le=100)]

    @property
    def focal_px(self) -> float:
        return self.width_px / 2 / math.tan(math.radians(self.field_of_view_deg) / 2)

    @property
    def yaws_rad(self) -> tuple[float, float, float]:
        """Left, centre, right."""
        return math.radians(self.side_yaw_deg), 0.0, -math.radians(self.side_yaw_deg)

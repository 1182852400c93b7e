"""Where the cameras sit and what they deliver."""

import math
from typing import Annotated, Literal, NamedTuple, Self

import numpy as np
from pydantic import Field, field_validator

from iliar.settings import NonNegative, Positive, Settings

Pixels = Annotated[int, Field(ge=16, le=4096)]
CameraName = Literal["left", "centre", "right"]
SIDE_SIGNS = {"left": 1, "centre": 0, "right": -1}


class Frames(NamedTuple):
    """One JPEG from each camera. A car with one camera leaves the sides empty."""

    left: bytes = b""
    centre: bytes = b""
    right: bytes = b""


class Camera(NamedTuple):
    """A pinhole camera in the car's frame, whatever the size of its picture."""

    name: str
    forward_m: float
    left_m: float
    height_m: float
    yaw_rad: float  # to the left
    pitch_down_rad: float
    roll_rad: float  # with its right side down
    tan_half_width: float  # of the field of view
    tan_half_height: float

    def tilted(self, pitch_down_rad: float, roll_rad: float) -> "Camera":
        """On a car whose body dips and leans to the right by these small angles."""
        cos, sin = np.cos(self.yaw_rad), np.sin(self.yaw_rad)
        return self._replace(
            pitch_down_rad=self.pitch_down_rad + pitch_down_rad * cos - roll_rad * sin,
            roll_rad=self.roll_rad + roll_rad * cos + pitch_down_rad * sin,
        )


class Rig(Settings):
    """A centre camera and perhaps two side ones, all alike and mounted in one row."""

    names: tuple[CameraName, ...] = ("left", "centre", "right")
    width_px: Pixels
    height_px: Pixels
    height_m: Positive
    forward_m: float
    pitch_down_deg: Annotated[float, Field(ge=-20, le=60)]
    field_of_view_deg: Annotated[float, Field(ge=10, le=150)]
    side_yaw_deg: Annotated[float, Field(ge=0, le=180)]
    jpeg_quality: Annotated[int, Field(ge=1, le=100)]
    side_offset_m: NonNegative = 0.0
    pitch_error_deg: Annotated[float, Field(ge=-20, le=20)] = 0.0

    @field_validator("names")
    @classmethod
    def _fit_the_chunk(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        if names not in (Frames._fields, ("centre",)):
            raise ValueError("it should be [left,centre,right] or [centre]")
        return names

    @property
    def focal_px(self) -> float:
        return self.width_px / 2 / math.tan(math.radians(self.field_of_view_deg) / 2)

    @property
    def nominal(self) -> Self:
        """The rig as its owner believes it to be mounted."""
        return self.model_copy(update={"pitch_error_deg": 0.0})

    @property
    def cameras(self) -> list[Camera]:
        """From left to right, as they are really mounted."""
        return [
            Camera(
                name,
                self.forward_m,
                SIDE_SIGNS[name] * self.side_offset_m,
                self.height_m,
                SIDE_SIGNS[name] * math.radians(self.side_yaw_deg),
                math.radians(self.pitch_down_deg + self.pitch_error_deg),
                0.0,
                self.width_px / 2 / self.focal_px,
                self.height_px / 2 / self.focal_px,
            )
            for name in self.names
        ]

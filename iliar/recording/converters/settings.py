"""How other tools' values become ours."""

from typing import Annotated

from pydantic import Field

from iliar.settings import Positive, Settings

AUTO = "auto"


class Topics(Settings):
    """A topic that is named must be in the bag. `auto` looks for it, and null leaves it out."""

    left: str | None
    centre: str
    right: str | None
    camera_info: str | None
    telemetry: str | None
    steering: str | None
    throttle: str | None
    brake: str | None
    gear: str | None
    speed: str | None
    odometry: str | None
    cte: str | None


class Conversion(Settings):
    full_lock_deg: Annotated[float, Field(gt=0, lt=90)]
    steering_scale: float
    steering_offset_rad: float
    speed_mps: Positive | None
    full_throttle_mps: Positive
    columns: list[str]
    video_start_s: float | None
    video_width_px: Annotated[int, Field(ge=16, le=4096)]
    max_age_s: Positive
    sync_slop_s: Positive
    topics: Topics
    usual_cars: dict[str, list[str]]

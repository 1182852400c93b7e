"""How other tools' values become ours."""

from typing import Annotated

from pydantic import Field

from iliar.settings import Positive, Settings


class Topics(Settings):
    """Null leaves one out. Only `centre` and `steering` or `telemetry` must be in the bag."""

    left: str | None
    centre: str
    right: str | None
    telemetry: str | None
    steering: str | None
    throttle: str | None
    brake: str | None
    speed: str | None
    cte: str | None


class Conversion(Settings):
    full_lock_deg: Annotated[float, Field(gt=0, lt=90)]
    steering_scale: float
    max_age_s: Positive
    sync_slop_s: Positive
    topics: Topics

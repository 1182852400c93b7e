"""The JSON file beside a chunk, with everything that the chunk's layout has no room for."""

from pathlib import Path
from typing import Annotated, Any, NamedTuple

from pydantic import BaseModel, Field, FiniteFloat, ValidationError

from iliar.car_setup import LINE_KEY, CarSetup
from iliar.errors import UserError
from iliar.settings import Positive

FORMAT_VERSION = 2
LINE_POINTS = 21  # a wheelbase apart, from beside the rear axle on

Line = Annotated[list[FiniteFloat], Field(min_length=2 * LINE_POINTS, max_length=2 * LINE_POINTS)]


class Origin(BaseModel):
    source: str  # collect, udacity and so on
    # An expert labelled these frames while something else pushed the car off line.
    deliberate_recoveries: bool = False
    setup: CarSetup | None = None
    details: dict[str, Any] = {}


class Geometry(NamedTuple):
    """What is known of one frame's place in the world. Path labels and warps come from it."""

    pose: tuple[FiniteFloat, FiniteFloat, FiniteFloat] | None = None  # x_m, y_m, heading_rad
    line_ahead_m: Line | None = None  # x, y pairs in the car's frame
    # height_m, pitch_down_deg and side_yaw_deg, if they may differ from the setup's.
    mount: tuple[Positive, FiniteFloat, FiniteFloat] | None = None


class _Versioned(BaseModel):
    format_version: int


class Sidecar(_Versioned):
    origin: Origin
    time_s: list[float | None]
    crc32: list[int]
    geometry: list[Geometry] | None = None


def sidecar_path(chunk: Path) -> Path:
    return chunk.with_suffix(".json")


def read_sidecar(chunk: Path) -> Sidecar | None:
    """None if there is none. Raises ValueError if it is damaged."""
    path = sidecar_path(chunk)
    if not path.is_file():
        return None
    text = path.read_text(encoding="utf-8-sig")
    version = _Versioned.model_validate_json(text).format_version
    if version > FORMAT_VERSION:
        raise UserError(f"{path} has format version {version}; upgrade iliar to read it.")
    sidecar = Sidecar.model_validate_json(text)
    if {len(sidecar.time_s), len(sidecar.geometry or sidecar.crc32)} != {len(sidecar.crc32)}:
        raise ValueError("its lists differ in length")
    if version == 1:
        sidecar.origin.setup = _setup_in_config(sidecar.origin)
    return sidecar


def _setup_in_config(origin: Origin) -> CarSetup | None:
    """Version 1 has no setup, but it holds the whole config of a simulated drive."""
    try:
        config = origin.details["config"]
        by_expert = origin.source in ("collect", "drive") and "ByHand" not in str(config)
        return CarSetup(
            vehicle=config["vehicle"],
            camera=config["camera"],
            rate_hz=config["driving"]["rate_hz"],
            lane_offset_m=config.get("controller", {}).get("target_offset_m", 0.0),
            assumed=() if by_expert else (LINE_KEY,),
        )
    except (KeyError, TypeError, AttributeError, ValidationError):
        return None

"""The JSON file beside a chunk, with everything that the chunk's layout has no room for."""

from pathlib import Path
from typing import Any

from pydantic import BaseModel

from iliar.errors import UserError

FORMAT_VERSION = 1


class Origin(BaseModel):
    source: str  # collect, udacity and so on
    # An expert labelled these frames while something else pushed the car off line.
    deliberate_recoveries: bool = False
    details: dict[str, Any] = {}


class _Versioned(BaseModel):
    format_version: int


class Sidecar(_Versioned):
    origin: Origin
    time_s: list[float | None]
    crc32: list[int]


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
    if len(sidecar.time_s) != len(sidecar.crc32):
        raise ValueError("its lists differ in length")
    return sidecar

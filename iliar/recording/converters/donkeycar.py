"""Donkeycar's version 2 tubs."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, Field, FiniteFloat, ValidationError

from iliar.camera.jpeg import BrokenImage
from iliar.camera.rig import Frames
from iliar.errors import UserError
from iliar.recording.chunk import Sample
from iliar.recording.converters import base
from iliar.recording.converters.base import Converted, Skipped, Source
from iliar.recording.converters.settings import Conversion
from iliar.tables import read_lines
from iliar.vehicle.messages import Measurements
from iliar.vehicle.parameters import Vehicle

LIMIT_MB = 256


class Catalogues(BaseModel):
    """The last of the manifest's five JSON values."""

    paths: list[str]
    current_index: int | None = None
    deleted_indexes: set[int] = set()


class Record(BaseModel):
    index: Annotated[int, Field(alias="_index")]
    image: Annotated[str, Field(alias="cam/image_array")]
    angle: Annotated[FiniteFloat, Field(alias="user/angle")]
    throttle: Annotated[float | None, Field(alias="user/throttle")] = None
    mode: Annotated[str | None, Field(alias="user/mode")] = None
    speed_mps: Annotated[float | None, Field(alias="enc/speed")] = None
    time_ms: Annotated[FiniteFloat | None, Field(alias="_timestamp_ms")] = None
    session: Annotated[str | None, Field(alias="_session_id")] = None


def is_tub(path: Path) -> bool:
    return (path / "manifest.json").is_file() and any(path.glob("*.catalog"))


def read_tub(tub: Path, conversion: Conversion, vehicle: Vehicle) -> Source:
    manifest = tub / "manifest.json"
    try:
        lines = [line for line in read_lines(manifest, LIMIT_MB) if line.strip()]
        catalogues = Catalogues.model_validate_json(lines[4])
    except (IndexError, ValidationError) as error:
        raise UserError(
            f"{manifest} is not a version 2 manifest, whose fifth line lists the catalogues; "
            "restore it, or convert an older tub with Donkeycar first."
        ) from error
    scales = {
        "steering": base.lock_scale_rad(conversion, vehicle),
        "throttle": 1.0,
        "brake": -vehicle.max_brake_nm,  # from a negative throttle
        "speed": 1.0,
    }

    def convert(text: str, where: str) -> Converted | Skipped:
        try:
            record = Record.model_validate_json(text)
        except ValidationError:
            return Skipped("record without an image or a steering angle", where)
        if record.index in catalogues.deleted_indexes:
            return Skipped("deleted in the tub", where, is_damage=False)
        # Under its own pilot the car ignores the user's stick, which then is no label.
        if record.mode not in (None, "user"):
            return Skipped("driven by the tub's own pilot", where, is_damage=False)
        base.check_lock_share(record.angle, where)
        try:
            image = base.read_jpeg(tub / "images" / Path(record.image).name)
        except BrokenImage as error:
            return Skipped(str(error), where)
        pedal = math.nan if record.throttle is None else record.throttle
        measurements = Measurements(
            record.angle * scales["steering"],
            max(pedal, 0.0),
            abs(min(pedal, 0.0) * scales["brake"]),
            math.nan if record.speed_mps is None else record.speed_mps,
        )
        time_s = None if record.time_ms is None else record.time_ms / 1000
        return Converted(
            Sample(measurements, Frames(b"", image, b"")), time_s, record.session or ""
        )

    def frames() -> Iterator[Converted | Skipped]:
        for name in catalogues.paths:
            path = tub / Path(name).name
            if not path.is_file():
                raise UserError(f"{path} is missing; restore it, or take it out of {manifest}.")
            for number, text in enumerate(read_lines(path, LIMIT_MB), start=1):
                if text.strip():
                    yield convert(text, f"{path}, line {number}")

    return Source("donkeycar", catalogues.current_index, scales, frames())

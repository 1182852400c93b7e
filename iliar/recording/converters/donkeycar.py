"""Donkeycar's version 2 tubs."""

import json
import math
import re
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, Field, FiniteFloat, ValidationError

from iliar.camera.jpeg import BrokenImage
from iliar.camera.rig import Frames
from iliar.columns import split_renames
from iliar.errors import UserError
from iliar.recording.chunk import Sample
from iliar.recording.converters import base
from iliar.recording.converters.base import Converted, Request, Skipped, Source
from iliar.tables import read_lines
from iliar.vehicle.messages import Measurements

KIND = "donkeycar"
LIMIT_MB = 256
MAX_RECORDS = 10_000_000
KEYS = {
    "image": "cam/image_array",
    "steering": "user/angle",
    "throttle": "user/throttle",
    "speed": "enc/speed",
}
# Stamps outside this range tell when a program copied the records, not when they were taken.
CAPTURE_RATES_HZ = (2.0, 125.0)
# A speed controller brakes while the car rolls forward, and reverses once it has stopped.
STOPPING_S = 0.5


class Catalogues(BaseModel):
    """The last of the manifest's five JSON values."""

    paths: list[str]
    current_index: Annotated[int, Field(le=MAX_RECORDS)] = 0
    deleted_indexes: set[int] = set()


class Record(BaseModel):
    where: str
    index: Annotated[int, Field(alias="_index")]
    time_ms: Annotated[FiniteFloat | None, Field(alias="_timestamp_ms")] = None
    session: Annotated[str | None, Field(alias="_session_id")] = None
    mode: Annotated[str | None, Field(alias="user/mode")] = None
    image: str | None
    steering: float | None
    throttle: float | None
    speed: float | None


def is_tub(path: Path) -> bool:
    return (path / "manifest.json").is_file() and any(path.glob("*.catalog"))


def read_tub(tub: Path, request: Request) -> Source:
    conversion, setup = request.conversion, request.setup_for(KIND)
    catalogues = _read_manifest(tub / "manifest.json")
    listed = [tub / Path(name).name for name in catalogues.paths]
    # After a power cut, the manifest may not list the newest catalogue yet.
    unlisted = [
        path
        for path in sorted(tub.glob("*.catalog"))
        if path not in listed and re.fullmatch(r"catalog_\d+", path.stem)
    ]
    keys = _keys(conversion.columns)
    records, unreadable = _read_records(tub, listed + unlisted, keys)
    lost = unreadable + _missing(catalogues, listed, records, len(unreadable))

    times_s, found = _times_s(records, setup.rate_hz, setup.is_assumed(base.RATE_KEY))
    throttle = np.array([record.throttle for record in records], float)
    speed_mps = np.array([record.speed for record in records], float)
    speed_source, assumed = keys["speed"], [base.LOCK_KEY]
    if not np.nan_to_num(speed_mps).any():  # no encoder, or one that is not connected
        speed_source = "the throttle"
        assumed.append(base.SPEED)
        speed_mps = throttle.clip(0) * conversion.full_throttle_mps
        if conversion.speed_mps is not None:
            speed_source, speed_mps = "conversion.speed_mps", np.full(len(records), math.nan)
    reversing = _reversing(throttle, found.get(base.RATE_KEY, setup.rate_hz))
    scales = {
        "steering": base.lock_scale_rad(conversion, setup.vehicle),
        "throttle": 1.0,
        "brake": -setup.vehicle.max_brake_nm,  # from a negative throttle
        "speed": 1.0,
    }

    def convert(place: int, record: Record) -> Converted | Skipped:
        if record.index in catalogues.deleted_indexes:
            return Skipped("deleted in the tub", record.where, is_damage=False)
        # Under its own pilot the car ignores the user's stick, which then is no label.
        if record.mode not in (None, "user") and keys["steering"] == KEYS["steering"]:
            return Skipped("driven by the tub's own pilot", record.where, is_damage=False)
        if record.image is None or record.steering is None or not math.isfinite(record.steering):
            return Skipped("record without an image or a steering angle", record.where)
        base.check_lock_share(record.steering, record.where)
        if reversing[place]:
            return Skipped(base.IN_REVERSE, record.where, is_damage=False)
        try:
            image = base.read_jpeg(tub / "images" / Path(record.image).name)
        except BrokenImage as error:
            return Skipped(str(error), record.where)
        pedal = float(throttle[place])
        measurements = Measurements(
            record.steering * scales["steering"],
            max(pedal, 0.0),
            abs(min(pedal, 0.0) * scales["brake"]),
            float(speed_mps[place]),
        )
        sample = Sample(measurements, Frames(centre=image))
        return Converted(sample, float(times_s[place]), session=record.session or "")

    def frames() -> Iterator[Converted | Skipped]:
        yield from lost
        yield from (convert(place, record) for place, record in enumerate(records))

    understood = f"with steering from {keys['steering']} and speed from {speed_source}"
    if unlisted:
        understood += f", also from {', '.join(p.name for p in unlisted)}, which the manifest omits"
    found |= base.lock_for(abs(scales["steering"]), setup.vehicle)
    has_speed = bool(np.isfinite(speed_mps).any())
    count = len(records) + len(lost)
    return Source(KIND, understood, count, scales, frames(), has_speed, found, tuple(assumed))


def _read_manifest(manifest: Path) -> Catalogues:
    try:
        lines = [line for line in read_lines(manifest, LIMIT_MB) if line.strip()]
        return Catalogues.model_validate_json(lines[4])
    except (IndexError, ValidationError) as error:
        raise UserError(
            f"{manifest} is not a version 2 manifest, whose fifth line lists the catalogues; "
            "restore it, or convert an older tub with Donkeycar first."
        ) from error


def _keys(renames: list[str]) -> dict[str, str]:
    """The tub's key for each of our values."""
    keys = {ours: theirs for theirs, ours in split_renames(renames, base.COLUMNS_KEY).items()}
    if unknown := keys.keys() - KEYS.keys():
        raise UserError(
            f"{base.COLUMNS_KEY}: a tub has no '{min(unknown)}'; use {', '.join(KEYS)}."
        )
    return KEYS | keys


def _read_records(
    tub: Path, catalogues: list[Path], keys: dict[str, str]
) -> tuple[list[Record], list[Skipped]]:
    """In the order of their indexes, and the lines that cannot be read."""
    records: dict[int, Record] = {}
    unreadable = []
    present: set[str] = set()
    for path in filter(Path.is_file, catalogues):
        for number, text in enumerate(read_lines(path, LIMIT_MB), start=1):
            if not text.strip():
                continue
            where = f"{path}, line {number}"
            try:
                values: dict[str, Any] = dict(json.loads(text))
                ours = {role: values.get(key) for role, key in keys.items()}
                record = Record.model_validate(values | ours | {"where": where})
            except (ValueError, TypeError):
                unreadable.append(Skipped("unreadable record", where))
            else:
                records.setdefault(record.index, record)
                present.update(values)
    for role, key in keys.items():
        if records and key not in present and (role in ("image", "steering") or key != KEYS[role]):
            others = ", ".join(sorted(name for name in present if not name.startswith("_")))
            raise UserError(
                f"{tub} has no key {key}; it has {others}. Map one with "
                f"'{base.COLUMNS_KEY}=[KEY:{role}]'."
            )
    return [records[index] for index in sorted(records)], unreadable


def _missing(
    catalogues: Catalogues, listed: list[Path], records: list[Record], unreadable_count: int
) -> list[Skipped]:
    """The records that the manifest counts, and that are neither there nor deleted."""
    known = {record.index for record in records} | catalogues.deleted_indexes
    absent = [index for index in range(catalogues.current_index) if index not in known]
    empty = [path.name for path in listed if not path.is_file() or not path.stat().st_size]
    where = f"record {absent[0]}" if absent else ""
    if empty:
        where += f" (empty or missing: {', '.join(empty)})"
    lost = Skipped("in the manifest but in no catalogue", where)
    return [lost] * max(len(absent) - unreadable_count, 0)


def _times_s(
    records: list[Record], rate_hz: float, may_use_stamps: bool
) -> tuple[np.ndarray, dict[str, float]]:
    stamps_s = np.array([record.time_ms for record in records], float) / 1000
    found = base.rate_of(stamps_s)
    slowest_hz, fastest_hz = CAPTURE_RATES_HZ
    are_capture_times = slowest_hz <= found.get(base.RATE_KEY, 0) <= fastest_hz
    if may_use_stamps and are_capture_times and np.isfinite(stamps_s).all():
        return stamps_s, found
    return np.array([record.index for record in records]) / rate_hz, {}


def _reversing(throttle: np.ndarray, rate_hz: float) -> np.ndarray:
    """A negative throttle is a brake only if it is brief and the car was rolling forward."""
    reversing = np.zeros(len(throttle), bool)
    stopping = max(round(STOPPING_S * rate_hz), 1)
    start, is_rolling = 0, True
    for sign, run in groupby(np.sign(np.nan_to_num(throttle))):
        length = len(list(run))
        if sign < 0:
            reversing[start : start + length] = length > stopping or not is_rolling
        is_rolling = sign > 0 or (sign == 0 and is_rolling and length <= stopping)
        start += length
    return reversing

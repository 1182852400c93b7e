"""The `driving_log.csv` of Udacity's simulator, in the forms that people have it."""

import csv
import os
import re
import statistics
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from iliar.camera.jpeg import BrokenImage
from iliar.camera.rig import Frames
from iliar.errors import UserError
from iliar.recording.chunk import Sample
from iliar.recording.converters import base
from iliar.recording.converters.base import Converted, Skipped, Source
from iliar.recording.converters.settings import Conversion
from iliar.tables import Row, read_lines, refuse_mixed_decimal_marks, to_number
from iliar.vehicle.messages import Measurements
from iliar.vehicle.parameters import Vehicle

LIMIT_MB = 512
MPS_PER_MPH = 0.44704
CAMERAS = ("center", "left", "right")
VALUES = ("steering", "throttle", "brake", "speed")
UNKNOWN = ("", "nan", "n/a")
# Folder names may hold anything, delimiters too, so a line is cut where its image names end.
IMAGE_END = re.compile(r'(?i)(?<=\.jpg|\.png|jpeg)"?\s*(?:[,;\t|]|$)')
STAMP = re.compile(r"(\d{4})_(\d\d)_(\d\d)_(\d\d)_(\d\d)_(\d\d)_(\d{3})")


class Line(NamedTuple):
    number: int
    images: list[str]
    values: str


def is_udacity_log(path: Path) -> bool:
    return path.suffix.lower() == ".csv" and "driving_log" in path.name.lower()


def read_udacity(path: Path, conversion: Conversion, vehicle: Vehicle) -> Source:
    texts = read_lines(path, LIMIT_MB)
    lines = [
        Line(number, parts[:-1], parts[-1].rstrip(",;\t| "))
        for number, text in enumerate(texts, start=1)
        if len(parts := IMAGE_END.split(text, maxsplit=3)) > 1
    ]
    if not lines:
        raise UserError(
            f"{path} names no images; a Udacity log has the centre, left and right image, then "
            "steering, throttle, brake and speed on each line."
        )
    rows = _split_values(path, lines)
    width = statistics.mode(len(row.cells) for row in rows)
    usual = next(row for row in rows if len(row.cells) == width)
    columns = _columns(path, texts[: lines[0].number - 1], usual)
    scales = {
        "steering": base.lock_scale_rad(conversion, vehicle),
        "throttle": 1.0,
        "brake": vehicle.max_brake_nm,
        "speed": MPS_PER_MPH,
    }

    def frames() -> Iterator[Converted | Skipped]:
        for line, row in zip(lines, rows, strict=True):
            where = f"{path}, line {line.number}"
            if len(row.cells) > width:
                raise _ambiguous(path, row)
            if len(line.images) < 3 or len(row.cells) < width:
                yield Skipped("incomplete line", where)
                continue
            cells = [row.cells[index].strip().lower() for index in columns]
            values = [to_number(cell) for cell in cells]
            if values[0] is None or any(
                value is None and cell not in UNKNOWN
                for value, cell in zip(values, cells, strict=True)
            ):
                yield Skipped("a value is not a number", where)
                continue
            base.check_lock_share(values[0], where)
            ours = (
                float("nan") if value is None else value * scales[name]
                for name, value in zip(VALUES, values, strict=True)
            )
            try:
                images = _images(path.parent, line.images)
            except BrokenImage as error:
                yield Skipped(str(error), where)
            else:
                yield Converted(Sample(Measurements(*ours), images), _time_s(line.images[0]))

    return Source("udacity", len(lines), scales, frames())


def _split_values(path: Path, lines: list[Line]) -> list[Row]:
    first = lines[0].values
    delimiter = next((mark for mark in ";\t|" if mark in first), ",")
    try:
        cells = list(
            csv.reader(
                (line.values.strip() for line in lines), delimiter=delimiter, skipinitialspace=True
            )
        )
    except csv.Error as error:
        raise UserError(f"{path}: {error}; save it as plain CSV.") from error
    # From a French locale: split by comma and space, with decimal commas.
    spaced = [line.values.strip().split(", ") for line in lines]
    if delimiter == "," and any(
        len(a) == len(VALUES) < len(b) for a, b in zip(spaced, cells, strict=False)
    ):
        cells = spaced
    if len(cells) != len(lines):
        raise UserError(f"{path} has a quotation mark that is never closed; remove it.")
    rows = [Row(line.number, row) for line, row in zip(lines, cells, strict=True)]
    refuse_mixed_decimal_marks(path, rows)
    return rows


def _columns(path: Path, above: list[str], first: Row) -> list[int]:
    """Where the four values are: as a header names them, or else in the simulator's order."""
    for text in reversed(above):
        names = re.split(r"[,;\t|]", text.lower().rstrip(",;\t| "))[-len(first.cells) :]
        found = [[i for i, name in enumerate(names) if value[:5] in name] for value in VALUES]
        if len(names) == len(first.cells) and all(len(places) == 1 for places in found):
            return [places[0] for places in found]
    if len(first.cells) != len(VALUES):
        raise _ambiguous(path, first)
    return list(range(len(VALUES)))


def _ambiguous(path: Path, row: Row) -> UserError:
    return UserError(
        f"{path}, line {row.line} has {len(row.cells)} values after its images, where steering, "
        "throttle, brake and speed should be; with decimal commas, separate them by ', ' or ';'."
    )


def _images(folder: Path, cells: list[str]) -> Frames:
    paths = [_find(folder, cell) for cell in cells]
    by_name = {path.name.lower().partition("_")[0]: path for path in paths}
    centre, left, right = (
        map(by_name.__getitem__, CAMERAS) if by_name.keys() == set(CAMERAS) else paths
    )
    return Frames(*map(base.read_jpeg, (left, centre, right)))


def _find(folder: Path, cell: str) -> Path:
    """The log may have moved, or come from another machine, so only the path's end counts."""
    *parents, name = re.split(r"[\\/]+", cell.strip(" \"'"))
    candidates = [folder.joinpath(*parents[-depth:], name) for depth in (1, 2) if parents[-depth:]]
    candidates += [folder / "IMG" / name, folder / name, Path(cell.strip(" \"'"))]
    return next((path for path in candidates if os.path.isfile(path)), candidates[0])


def _time_s(image: str) -> float | None:
    try:
        year, month, day, hour, minute, second, milli = map(int, STAMP.findall(image)[-1])
        return datetime(year, month, day, hour, minute, second, 1000 * milli, UTC).timestamp()
    except (IndexError, ValueError):
        return None

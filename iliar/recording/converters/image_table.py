"""A table whose rows name image files, such as the log of Udacity's simulator."""

import os
import re
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np

from iliar.camera.jpeg import BrokenImage
from iliar.camera.rig import Frames
from iliar.columns import UNUSED, Columns
from iliar.errors import UserError
from iliar.recording.chunk import Sample
from iliar.recording.converters import base, signals, table, udacity
from iliar.recording.converters.base import Converted, Request, Skipped, Source
from iliar.tables import Row, is_image_name
from iliar.vehicle.messages import Measurements

KIND = "images"
CAMERA_WORDS = {"left": "left", "centre": "cent(er|re)", "right": "right"}


def image_columns(columns: Columns) -> list[int]:
    every = range(columns.table.column_count)
    return [index for index in every if columns.table.share(index, is_image_name) > 0.5]


def read_image_table(columns: Columns, request: Request) -> Source:
    path, conversion = columns.path, request.conversion
    cameras = _cameras(columns)
    side_row_count = _drop_side_rows(columns, cameras["centre"]) if len(cameras) == 1 else 0
    rows = columns.table.rows
    is_udacity = udacity.is_udacity(columns, cameras)
    kind = udacity.KIND if is_udacity else KIND
    setup = request.setup_for(kind)
    if is_udacity:
        log = udacity.read_log(columns, cameras, conversion, setup.vehicle)
        found = base.lock_for(abs(log.scales["steering"]), setup.vehicle)
        understood = columns.describe([*cameras, *log.roles, "time"])
        understood += ", steering taken as a share of full lock to the right"
    else:
        scales = table.si_scales(columns, conversion, setup.vehicle)
        log, found = table.read_log(columns, scales, setup.vehicle), {}
        table.check_log(columns, log, conversion, setup.vehicle)
        understood = table.describe(columns, log, [*cameras, "time"])

    times_s = None
    if setup.is_assumed(base.RATE_KEY):
        names = [row.cell(cameras["centre"]) for row in rows]
        times_s = table.row_times_s(columns) if "time" in columns else udacity.times_s(names)
    if times_s is None:
        row_times_s = np.arange(len(rows)) / setup.rate_hz
    else:
        row_times_s, found = times_s, found | base.rate_of(times_s)

    def convert(index: int) -> Converted | Skipped:
        row = rows[index]
        where = f"{path}, line {row.line}"
        # Without a header, nothing tells which value a short line lacks.
        is_short = not columns.table.header and len(row.cells) < columns.table.column_count
        if is_short or not all(row.cell(column) for column in cameras.values()):
            return Skipped("incomplete line", where)
        if log.garbled[index] or np.isnan([log.measurements[index, 0], row_times_s[index]]).any():
            return Skipped("a value is not a number", where)
        if log.reversing[index]:
            return Skipped(base.IN_REVERSE, where, is_damage=False)
        try:
            images = {
                name: base.read_jpeg(_find(path, row.cell(column)))
                for name, column in cameras.items()
            }
        except BrokenImage as error:
            return Skipped(str(error), where)
        sample = Sample(Measurements(*log.measurements[index].tolist()), Frames(**images))
        return Converted(sample, float(row_times_s[index]), signals.as_pose(log.poses[index]))

    sides = [Skipped("a side camera's own row", str(path), is_damage=False)] * side_row_count
    frames, count = chain(sides, map(convert, range(len(rows)))), len(rows) + side_row_count
    assumed = (base.LOCK_KEY,)
    return Source(kind, understood, count, log.scales, frames, log.has_speed, found, assumed)


def _cameras(columns: Columns) -> dict[str, int]:
    """The column of each camera: by the header, by the files' names, or in Udacity's order."""
    images = [index for index in image_columns(columns) if columns.names[index] != UNUSED]

    def is_named(index: int, words: str) -> bool:
        return columns.table.share(index, lambda c: bool(re.match(words, _parts(c)[-1]))) > 0.5

    by_header = {
        role: [column.position for column in columns.candidates(role) if column.position in images]
        for role in CAMERA_WORDS
    }
    by_file_name = {
        role: [index for index in images if is_named(index, f"(?i){words}")]
        for role, words in CAMERA_WORDS.items()
    }
    in_order = {role: images[i : i + 1] for i, role in enumerate(("centre", "left", "right"))}
    # A header that gives the three columns different names must be understood.
    may_use_order = len({columns.names[index] for index in images}) == 1
    choices = [by_header, by_file_name, *([in_order] if may_use_order else [])]
    for choice in choices if len(images) == 3 else ():
        if all(len(indices) == 1 for indices in choice.values()):
            cameras = {role: indices[0] for role, indices in choice.items()}
            break
    else:
        if len(images) != 1:
            raise UserError(
                f"{columns.path} names images in columns {', '.join(str(i + 1) for i in images)}; "
                f"map one or three, as in '{base.COLUMNS_KEY}=[1:centre,2:left,3:right]', and "
                "any others to 'unused'."
            )
        cameras = {"centre": images[0]}
    columns.assign(cameras)
    return cameras


def _drop_side_rows(columns: Columns, column: int) -> int:
    """Some tables give each camera its own rows, which are no drive if read as one camera's."""

    def shows(row: Row, words: str) -> bool:
        return any(re.match(f"(?i){words}", part) for part in _parts(row.cell(column))[-2:])

    rows = columns.table.rows
    if not any(shows(row, CAMERA_WORDS["centre"]) for row in rows):
        return 0
    columns.table = replace(columns.table, rows=[r for r in rows if not shows(r, "left|right")])
    return len(rows) - len(columns.table.rows)


def _parts(cell: str) -> list[str]:
    return re.split(r"[\\/]+", cell.strip(" \"'"))


def _find(log: Path, cell: str) -> Path:
    """The log may have moved, or come from another machine, so the path's end counts most."""
    *parents, name = _parts(cell)
    folder = log.parent
    candidates = [folder.joinpath(*parents[start:], name) for start in range(len(parents))]
    candidates += [folder / each / name for each in ("IMG", "", "images", log.stem)]
    candidates.append(Path(cell.strip(" \"'")))
    return next((path for path in candidates if os.path.isfile(path)), candidates[0])

"""Centre-line CSV files, with or without widths."""

import re
from pathlib import Path

import numpy as np

from iliar.errors import UserError
from iliar.road.fit import fit_road
from iliar.road.path import STANDARD_WIDTH_M, Road
from iliar.tables import (
    Row,
    is_comment,
    number_at,
    read_lines,
    refuse_long_rows,
    refuse_mixed_decimal_marks,
    split_rows,
    to_number,
)

LIMIT_MB = 32
HEADER_ADVICE = "add a header such as 'x_m,y_m,width_m' or 'x_m,y_m,w_tr_right_m,w_tr_left_m'"
UNNAMED_COLUMNS = {2: ["x", "y"], 4: ["x", "y", "right", "left"]}
FOREIGN_UNITS = {"mm", "cm", "km", "ft", "feet", "px", "deg"}


def read_csv_road(path: Path) -> Road:
    rows = _split(path, read_lines(path, LIMIT_MB))
    start = next((index for index, row in enumerate(rows) if _is_point(row)), None)
    if start is None:
        raise UserError(
            f"{path} has no rows of numbers; give one point a line, as 'x,y' in metres."
        )
    header = next((row for row in reversed(rows[:start]) if _names_position(path, row)), None)
    body = [row for row in rows[start:] if not is_comment(row)]
    refuse_mixed_decimal_marks(path, body)
    roles = _column_roles(path, header, body)
    columns = {
        role: np.array([number_at(path, row, index) for row in body])
        for index, role in enumerate(roles)
        if role
    }
    half_m = columns.get("width", STANDARD_WIDTH_M) / 2
    xy_m = np.c_[columns["x"], columns["y"]]
    return fit_road(xy_m, columns.get("left", half_m), columns.get("right", half_m), path.stem)


def _split(path: Path, lines: list[str]) -> list[Row]:
    """Split at the delimiter that gives most points. Commas go last: they may be decimal marks."""
    sample = [line for line in lines if line.strip()][:200]
    delimiter = max(";\t| ,", key=lambda mark: _count_points(path, sample, mark))
    return split_rows(path, lines, delimiter)


def _count_points(path: Path, lines: list[str], delimiter: str) -> int:
    rows = split_rows(path, lines, delimiter)
    # In "1, 2" the space is no delimiter.
    return sum(_is_point(row) and not row.cells[0].endswith(",") for row in rows)


def _is_point(row: Row) -> bool:
    numbers = sum(to_number(cell) is not None for cell in row.cells)
    return numbers >= max(2, len(row.cells) / 2) and not is_comment(row)


def _words(cell: str) -> set[str]:
    return set(re.findall(r"[a-z]+", re.sub(r"([a-z])([A-Z])", r"\1 \2", cell).lower()))


def _role(cell: str) -> str:
    words = _words(cell)
    if words & {"width", "w"} or words <= {"left", "right", "m"}:
        sides = words & {"left", "right"}
        return sides.pop() if sides else "width" if words & {"width", "w"} else ""
    return next((axis for axis in "xy" if axis in words), "")


def _names_position(path: Path, row: Row) -> bool:
    named = {"x", "y"} <= {_role(cell) for cell in row.cells}
    for cell in row.cells:
        geographic = not named and _words(cell) in ({"lat"}, {"latitude"}, {"lat", "deg"})
        if geographic or (named and _role(cell) and _words(cell) & FOREIGN_UNITS):
            raise UserError(f"{path}, line {row.line}: {cell!r} is not in metres; convert it.")
    return named


def _column_roles(path: Path, header: Row | None, body: list[Row]) -> list[str]:
    count = len(body[0].cells)
    if header is None and count not in UNNAMED_COLUMNS:
        raise UserError(f"{path} has {count} unnamed columns, which is ambiguous; {HEADER_ADVICE}.")
    roles = [_role(cell) for cell in header.cells] if header else UNNAMED_COLUMNS[count]
    if header and header.cells[0] == "#" and len(roles) > count:
        roles = roles[1:]
    named = [role for role in roles if role]
    if len(set(named)) < len(named) or ("left" in named) != ("right" in named):
        raise UserError(f"{path} names a column twice, or one side's width only; {HEADER_ADVICE}.")
    refuse_long_rows(path, body, len(roles))
    return roles

"""Delimited text as people and spreadsheets save it."""

import csv
import math
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from iliar.errors import UserError


class Row(NamedTuple):
    line: int
    cells: list[str]


def read_lines(path: Path, limit_mb: int) -> list[str]:
    if path.stat().st_size > limit_mb * 2**20:
        raise UserError(f"{path} is over the limit of {limit_mb} MB; split it or thin it out.")
    # Only numbers and file names matter, so a title in another encoding does no harm.
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    if "\0" in text:
        raise UserError(f"{path} is not UTF-8 text; save it again as 'CSV UTF-8'.")
    return text.split("\n")


def split_rows(path: Path, lines: Iterable[str], delimiter: str) -> list[Row]:
    """The rows that hold anything, without the empty cells at their ends."""
    rows = []
    for number, line in enumerate(lines, start=1):
        try:
            (fields,) = csv.reader([line.strip(" ")], delimiter=delimiter, skipinitialspace=True)
        except csv.Error as error:
            raise UserError(f"{path}, line {number}: {error}; save it as plain CSV.") from error
        cells = [field.strip() for field in fields]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            rows.append(Row(number, cells))
    return without_empty_columns(rows)


def without_empty_columns(rows: list[Row]) -> list[Row]:
    """Spreadsheets leave them before and within a table. A title does not fill a column."""
    filled = [[index for index, cell in enumerate(row.cells) if cell] for row in rows]
    used = {index for indices in filled if len(indices) > 1 for index in indices}
    kept = (Row(line, [c for i, c in enumerate(cells) if i in used]) for line, cells in rows)
    return [row for row in kept if any(row.cells)] if used else rows


def is_comment(row: Row) -> bool:
    """A spreadsheet's errors, such as #REF! and #N/A, start the same way."""
    return row.cells[0].startswith("#") and not re.fullmatch(r"#(\S+[!?]|N/?[AV])", row.cells[0])


def to_number(cell: str) -> float | None:
    """The finite number in a cell, with a decimal point or comma, or None."""
    try:
        number = float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return None
    return number if math.isfinite(number) else None


def number_at(path: Path, row: Row, column: int, unknown: tuple[str, ...] = ()) -> float:
    """The number in a row's column, or NaN if the cell is one of the lower-case `unknown`."""
    cell = row.cells[column] if column < len(row.cells) else ""
    number = to_number(cell)
    if number is None and cell.lower() not in unknown:
        raise UserError(
            f"{path}, line {row.line}, column {column + 1}: {cell[:40]!r} is not a number; "
            "correct the line or remove it."
        )
    return math.nan if number is None else number


def refuse_long_rows(path: Path, rows: list[Row], column_count: int) -> None:
    if long := next((row for row in rows if len(row.cells) > column_count), None):
        raise UserError(
            f"{path}, line {long.line} has {len(long.cells)} values, not {column_count}; "
            "with decimal commas, separate the columns by semicolons."
        )


def refuse_mixed_decimal_marks(path: Path, rows: list[Row]) -> None:
    """Next to 12.5, a cell such as 1,234 could be one and a bit, or over a thousand."""
    numbers = [
        (row.line, cell)
        for row in rows
        for cell in row.cells
        if ("," in cell or "." in cell) and to_number(cell) is not None
    ]
    with_comma = [(line, cell) for line, cell in numbers if "," in cell]
    if with_comma and len(with_comma) < len(numbers):
        line, cell = with_comma[0]
        raise UserError(
            f"{path}, line {line}: {cell!r} has a comma but other numbers have a point; "
            "use one decimal mark and no thousands separator."
        )

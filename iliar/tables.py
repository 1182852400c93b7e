"""Delimited text as people, programs and spreadsheets save it.

It rests on the standard `csv` module, since a car reads circuits and has no pandas.
"""

import csv
import math
import re
import statistics
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

import numpy as np

from iliar.errors import UserError

# Any comma but a decimal one, as in "0,5, 12,18".
SPACED_COMMA = ", "
# The first of equally good ones is taken. Commas go last: they may be decimal marks.
DELIMITERS = (";", "\t", "|", SPACED_COMMA, " ", ",")
SAMPLE_LINES = 200
EMPTY_CELLS = ("", "nan", "n/a", "na", "null", "none")
IMAGE_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".webp")
# Loggers write image paths unquoted, and a folder's name may hold a delimiter. While a line is
# split, Unicode's private characters stand in for those. The slash of a date or "n/a" is no path.
IMAGE_PATH = re.compile(r'(?i)(?<!\d)(?<!\bn)[\\/][^"]{0,400}?\.(?:jpe?g|png|bmp|webp)\b')
HIDE_DELIMITERS = str.maketrans(",;\t| ", "\ue000\ue001\ue002\ue003\ue004")
SHOW_DELIMITERS = str.maketrans("\ue000\ue001\ue002\ue003\ue004\x1f", ",;\t| ,")


class Row(NamedTuple):
    line: int
    cells: list[str]

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


@dataclass(frozen=True)
class Table:
    path: Path
    header: list[str]  # empty if the file has none
    units: Row  # the row below the header, if it holds no values
    rows: list[Row]
    column_count: int

    def numbers(self, column: int, allow_empty: bool = False) -> np.ndarray:
        """A whole column. An empty cell, where allowed, is NaN."""
        return self._parse(column, to_number, "a number", allow_empty)

    def times(self, column: int) -> np.ndarray:
        """A column of numbers, or of ISO dates or clock times, which become seconds."""
        return self._parse(column, _to_time, "a number or an ISO time", allow_empty=False)

    def share(self, column: int, test: Callable[[str], bool]) -> float:
        """The share of a column's first filled cells that pass the test."""
        cells = (cell for row in self.rows if (cell := row.cell(column)).lower() not in EMPTY_CELLS)
        passed = [test(cell) for cell, _ in zip(cells, range(SAMPLE_LINES), strict=False)]
        return sum(passed) / max(len(passed), 1)

    def _parse(
        self, column: int, parse: Callable[[str], float | None], expected: str, allow_empty: bool
    ) -> np.ndarray:
        values = np.full(len(self.rows), math.nan)
        for index, row in enumerate(self.rows):
            cell = row.cell(column)
            if (value := parse(cell)) is not None:
                values[index] = value
            elif not (allow_empty and cell.lower() in EMPTY_CELLS):
                raise UserError(
                    f"{self.path}, line {row.line}, column {column + 1}: {cell[:40]!r} is not "
                    f"{expected}; correct the line or remove it."
                )
        return values


def read_table(path: Path, limit_mb: int, is_known_name: Callable[[str], bool]) -> Table:
    """The rows of values in a file and their header, without titles, comments or empty rows.

    `is_known_name` tells the header from the other text above the values.
    """
    lines = [
        IMAGE_PATH.sub(lambda found: found[0].translate(HIDE_DELIMITERS), line)
        for line in read_lines(path, limit_mb)
    ]
    filled = [line for line in lines if line.strip()]
    sample = filled[:: len(filled) // SAMPLE_LINES + 1]
    has_spaced_numbers = any(re.search(r"\d, [-\d]", line) for line in sample)
    marks = [mark for mark in DELIMITERS if mark != SPACED_COMMA or has_spaced_numbers]
    delimiter = max(marks, key=lambda mark: sum(map(_fit, _split(path, sample, mark))))
    rows = _without_empty_columns(list(_split(path, lines, delimiter)))
    header, units, rows = _take_header(path, rows, is_known_name)
    count = len(header) or (statistics.mode(len(row.cells) for row in rows) if rows else 0)
    _refuse_mixed_decimal_marks(path, rows)
    if long := next((row for row in rows if len(row.cells) > count), None):
        raise UserError(
            f"{path}, line {long.line} has {len(long.cells)} values, not {count}; name every "
            "column, and with decimal commas separate the columns by ';' or ', '."
        )
    return Table(path, header, units, rows, count)


def read_lines(path: Path, limit_mb: int) -> list[str]:
    if path.stat().st_size > limit_mb * 2**20:
        raise UserError(f"{path} is over the limit of {limit_mb} MB; split it or thin it out.")
    # Only numbers and file names matter, so a title in another encoding does no harm.
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    # A power cut leaves zeros where the last lines should be.
    text = re.sub("\0{4,}", "\n", text).rstrip("\0")
    if "\0" in text:
        raise UserError(f"{path} is not UTF-8 text; save it again as 'CSV UTF-8'.")
    return text.split("\n")


def to_number(cell: str) -> float | None:
    """The finite number in a cell, with a decimal point or comma, or None."""
    try:
        number = float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return None
    return number if math.isfinite(number) and "_" not in cell else None


def is_number(cell: str) -> bool:
    return to_number(cell) is not None


def is_image_name(cell: str) -> bool:
    return cell.lower().rstrip("'\"").endswith(IMAGE_SUFFIXES)


def _to_time(cell: str) -> float | None:
    if ":" not in cell:
        return to_number(cell)
    if re.fullmatch(r"(\d+:){1,2}\d+([.,]\d+)?", cell):
        parts = cell.replace(",", ".").split(":")
        return sum(float(part) * 60**place for place, part in enumerate(reversed(parts)))
    try:
        time = datetime.fromisoformat(cell)
    except ValueError:
        return None
    return time.replace(tzinfo=time.tzinfo or UTC).timestamp()


def _split(path: Path, lines: Iterable[str], delimiter: str) -> Iterator[Row]:
    """The rows that hold anything, without the empty cells at their ends."""
    spaced = delimiter == SPACED_COMMA
    for number, line in enumerate(lines, start=1):
        text = re.sub(r"(?<!\d),|,(?!\d)", "\x1f", line) if spaced else line
        try:
            (fields,) = csv.reader(
                [text.strip(" ")], delimiter="\x1f" if spaced else delimiter, skipinitialspace=True
            )
        except csv.Error as error:
            raise UserError(f"{path}, line {number}: {error}; save it as plain CSV.") from error
        cells = [field.translate(SHOW_DELIMITERS).strip() for field in fields]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield Row(number, cells)


def _fit(row: Row) -> int:
    """How well a delimiter split this row: 0 not at all, 1 leaving numbers joined, 2 cleanly."""
    if len(row.cells) < 2 or not any(map(is_number, row.cells)):
        return 0
    joined = (
        cell.endswith(",") or (not _is_value(cell) and re.search(r"\d,|,[-\d]", cell))
        for cell in row.cells
    )
    return 1 if any(joined) else 2


def _is_value(cell: str) -> bool:
    return _to_time(cell) is not None or is_image_name(cell)


def _is_comment(row: Row) -> bool:
    """A spreadsheet's errors, such as #REF! and #N/A, start with '#' too."""
    return row.cells[0].startswith("#") and not re.fullmatch(r"#(\S+[!?]|N/?[AV])", row.cells[0])


def _without_empty_columns(rows: list[Row]) -> list[Row]:
    """Spreadsheets leave them before and within a table. A title does not fill a column."""
    used: set[int] = set()
    for row in rows:
        if len(filled := [index for index, cell in enumerate(row.cells) if cell]) > 1:
            used.update(filled)
    if len(used) == max(used, default=-1) + 1:
        return rows
    kept = (Row(line, [c for i, c in enumerate(cells) if i in used]) for line, cells in rows)
    return [row for row in kept if any(row.cells)]


def _take_header(
    path: Path, rows: list[Row], is_known_name: Callable[[str], bool]
) -> tuple[list[str], Row, list[Row]]:
    """The columns' names, their units if those have a row, and the rows of values."""
    start = _first_row_of_values(rows)
    above, body = rows[:start], [row for row in rows[start:] if not _is_comment(row)]
    width = max((len(row.cells) for row in body[:SAMPLE_LINES]), default=0)

    def names(row: Row) -> list[str]:
        cells = row.cells[1:] if row.cells[0] == "#" and len(row.cells) > width else row.cells
        return [cell.lstrip("#% ") if index == 0 else cell for index, cell in enumerate(cells)]

    def likeness(row: Row) -> tuple[int, bool]:
        """Names that nobody knows still make a header, if there is a short one for each column."""
        cells = names(row)
        spans = len(cells) >= max(width, 1) and all(len(cell.split()) <= 3 for cell in cells)
        spans &= not any(map(_is_value, cells))
        known = sum(map(is_known_name, cells))
        return known if known > 1 or 2 * len(cells) > width else 0, spans

    units = Row(0, [])
    header = max(reversed(above), key=likeness, default=None)
    if header is None or not any(likeness(header)):
        full = [row for row in above if len(row.cells) >= width and not _is_comment(row)]
        damaged = [row for row in full if any(map(_is_value, row.cells))]
        return [], units, _without_column_numbers(path, damaged + body)
    below = [row for row in above if row.line > header.line and not _is_comment(row)]
    if below and not any(map(_is_value, below[0].cells)):
        units = below.pop(0)
    # Logs that were joined end to end repeat the header.
    return names(header), units, [row for row in below + body if row.cells != header.cells]


def _first_row_of_values(rows: list[Row]) -> int:
    counts = [0 if _is_comment(row) else sum(map(_is_value, row.cells)) for row in rows[:1000]]
    usual = statistics.mode([count for count in counts if count] or [1])
    for index, count in enumerate(counts):
        if count >= usual or count >= max(2, sum(map(bool, rows[index].cells)) / 2):
            return index
    return len(counts)


def _without_column_numbers(path: Path, rows: list[Row]) -> list[Row]:
    """pandas heads unnamed columns 0, 1, 2, after an index column that has no name."""
    first = rows[0].cells if rows else []
    has_index = first[:1] == [""]
    numbers = first[has_index:]
    if len(numbers) < 2 or numbers != [str(number) for number in range(len(numbers))]:
        return rows
    if first == ["0", "1"] and all(cell.lstrip("-").isdigit() for r in rows for cell in r.cells):
        raise UserError(
            f"{path}, line {rows[0].line}: '0,1' could be values or the columns' numbers; "
            "start the file with a header that names the columns."
        )
    return [Row(line, cells[has_index:]) for line, cells in rows[1:]]


def _refuse_mixed_decimal_marks(path: Path, rows: list[Row]) -> None:
    """Next to 12.5, a cell such as 1,234 could be one and a bit, or over a thousand."""

    def first_with(mark: str) -> tuple[int, str] | None:
        cells = ((row.line, cell) for row in rows for cell in row.cells if mark in cell)
        return next((found for found in cells if is_number(found[1])), None)

    if (comma := first_with(",")) and first_with("."):
        raise UserError(
            f"{path}, line {comma[0]}: {comma[1]!r} has a comma but other numbers have a point; "
            "use one decimal mark and no thousands separator."
        )

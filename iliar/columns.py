"""Finds a table's columns by their names, and reads them in SI units."""

import math
import re
import unicodedata
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from iliar.errors import UserError
from iliar.tables import Table, is_number, read_table

# Names and units are patterns, matched in lower case without spaces or punctuation.
# Each unit comes with its size in SI units.
LENGTH = {
    "m|met(er|re)s?": 1.0,
    "mm|millimet(er|re)s?": 1e-3,
    "cm|centimet(er|re)s?": 1e-2,
    "km|kilomet(er|re)s?": 1e3,
    "ft|feet|foot": 0.3048,
    "in|inch(es)?": 0.0254,
    "yd|yards?": 0.9144,
}
ANGLE = {"rad(ians?)?": 1.0, "deg(rees?)?": math.pi / 180}
TIME = {
    "s|secs?|seconds?": 1.0,
    "ms|msecs?|millis(econds?)?": 1e-3,
    "us|usecs?|micros(econds?)?": 1e-6,
    "ns|nsecs?|nanos(econds?)?": 1e-9,
}
PER_SECOND = "(p|per)?s(ec|econd)?"
SPEED = {f"({unit}){PER_SECOND}": size for unit, size in LENGTH.items()} | {
    "kph|km(p|per)?h(r|our)?": 1 / 3.6,
    "mph|milesperhour": 0.44704,
    "kn|kts?|knots?": 1852 / 3600,
}
ANGULAR_SPEED = {f"({unit}){PER_SECOND}": size for unit, size in ANGLE.items()} | {
    "dps": math.pi / 180
}
SHARE = {"percent|pct": 0.01}
UNUSED = "unused"


class Quantity(NamedTuple):
    example: str  # the name that messages suggest
    names: str
    units: Mapping[str, float] = {}


class Column(NamedTuple):
    position: int  # from 0
    name: str
    unit_size: float | None  # None if the name gives no unit


TIME_COLUMN = Quantity(
    "time_s", "(elapsed|unix|epoch|utc|video|frame|log|date)?(time(stamp)?|stamp)|ts?|secs?", TIME
)
STEERING_COLUMN = Quantity(
    "steering_rad", "(user)?steer(ing)?(wheel)?(angle|cmd|command)?|angle|swa", ANGLE
)
ROAD_WHEEL_COLUMN = Quantity("road_wheel_rad", "(road|front)wheel(angle)?|t[iy]reangle", ANGLE)
SPEED_COLUMN = Quantity(
    "speed_mps", "(vehicle|car|gps|ground|forward|ego)?(speed|vel(ocity)?)|vx?|vego", SPEED
)


class Columns:
    """A table whose header has been matched with the quantities that a reader knows.

    `renames` are the user's "THEIRS:OURS" pairs, and `renames_key` is the config key that takes
    them. THEIRS is a name in the header, or a column's number from 1.
    """

    def __init__(
        self,
        path: Path,
        limit_mb: int,
        quantities: Mapping[str, Quantity],
        renames: Sequence[str] = (),
        renames_key: str | None = None,
    ) -> None:
        self.path, self._quantities, self._key = path, quantities, renames_key
        self._renames = {
            simplified(theirs): ours for theirs, ours in split_renames(renames, renames_key).items()
        }
        self.table: Table = read_table(path, limit_mb, self._is_known)
        if not self.table.rows:
            raise UserError(f"{path} has no rows of numbers; check that it is a whole CSV file.")
        self.names = self._renamed()
        self._matches: dict[str, list[Column]] = {}
        self._unknown: list[int] = []
        for index, name in enumerate(self.names):
            if found := self._match(name):
                self._matches.setdefault(found[0], []).append(Column(index, name, found[1]))
            elif name and not re.match(f"{UNUSED}|unnamed", simplified(name)):
                self._unknown.append(index)

    def __contains__(self, role: str) -> bool:
        return bool(self._matches.get(role))

    def __getitem__(self, role: str) -> Column:
        """The one column that holds this quantity."""
        example = self._quantities[role].example
        if role not in self:
            others = self._unknown or list(range(len(self.names)))
            has = f"; it has {self._listed(others)}" if self.table.header else " and no header"
            raise UserError(f"{self.path} has no column {example}{has}. {self._advice(example)}.")
        first, *more = self._matches[role]
        if more:
            listed = self._listed([column.position for column in self._matches[role]])
            raise UserError(
                f"{self.path} has several columns that could be {example}: {listed}. "
                f"{self._advice(UNUSED, more[-1].position)}."
            )
        return first

    def candidates(self, role: str) -> list[Column]:
        return self._matches.get(role, [])

    def assign(self, roles: Mapping[str, int]) -> None:
        """Take columns by their position or content, where that is unmistakable."""
        for others in self._matches.values():
            others[:] = [column for column in others if column.position not in roles.values()]
        for role, index in roles.items():
            unit_size = (self._match(self.names[index]) or (role, None))[1]
            self._matches[role] = [Column(index, self.names[index] or role, unit_size)]
        self._unknown = [index for index in self._unknown if index not in roles.values()]

    def values(self, role: str, allow_empty: bool = False) -> np.ndarray:
        """In SI units. A column whose name has no unit is taken to be in those."""
        column = self[role]
        return self.table.numbers(column.position, allow_empty) * (column.unit_size or 1.0)

    def times_s(self, role: str) -> np.ndarray:
        """If the name has no unit, the step between rows tells seconds from ms, µs and ns."""
        column = self[role]
        times = self.table.times(column.position)
        steps = np.diff(np.unique(times))
        step = np.median(steps) if len(steps) else 0.0
        fitting = (size for size in TIME.values() if 0.002 <= step * size < 2)
        return times * (column.unit_size or next(fitting, 1.0))

    def refuse_unknown_numbers(self, missing_role: str) -> None:
        """An optional quantity is missing, so a column that is not understood may be it."""
        example = self._quantities[missing_role].example
        if unknown := [i for i in self._unknown if self.table.share(i, is_number) > 0.5]:
            raise UserError(
                f"{self.path} has no column {example}, and {self._listed(unknown)} "
                f"{'are' if unknown[1:] else 'is'} not understood. "
                f"{self._advice(example, unknown[0])}, or '{UNUSED}' if it is something else."
            )

    def describe(self, roles: Sequence[str]) -> str:
        present = sorted(
            (role for role in roles if role in self), key=lambda role: self[role].position
        )
        used = [self[role] for role in present]
        if not any(self.names):
            return "from unnamed columns taken as " + ", ".join(present)
        indices = {column.position for column in used}
        others = [name for index, name in enumerate(self.names) if name and index not in indices]
        text = "from columns " + ", ".join(column.name for column in used)
        return text + (f" (not {', '.join(others[:8])})" if others else "")

    def _is_known(self, name: str) -> bool:
        return simplified(name) in self._renames or self._match(name) is not None

    def _match(self, name: str) -> tuple[str, float | None] | None:
        text = simplified(name)
        for role, quantity in self._quantities.items():
            if re.fullmatch(quantity.names, text):
                return role, None
            for unit, size in quantity.units.items():
                if re.fullmatch(f"({quantity.names})(in)?({unit})", text):
                    return role, size
        return None

    def _with_unit(self, name: str, unit: str) -> str:
        """A row of units may only repeat what the name says: "x_m" over "m" is no millimetre."""
        role, size = self._match(name) or (None, None)
        units = self._quantities[role].units if role else {}
        repeats = any(re.fullmatch(each, simplified(unit)) for each in units if units[each] == size)
        return name if repeats or (role and not units) else f"{name} {unit}".strip()

    def _renamed(self) -> list[str]:
        header = self.table.header or [""] * self.table.column_count
        names = [self._with_unit(name, self.table.units.cell(i)) for i, name in enumerate(header)]
        simple = [simplified(name) for name in header]
        chosen: dict[int, str] = {}
        for theirs, ours in self._renames.items():
            places = [i for i, name in enumerate(simple) if theirs in (name, str(i + 1))]
            if len(places) != 1:
                raise UserError(
                    f"{self._key}: {self.path} has {len(places)} columns '{theirs}'; give one of "
                    f"{', '.join(map(repr, names))}, or its number from 1."
                )
            if ours != UNUSED and not self._match(ours):
                examples = ", ".join(quantity.example for quantity in self._quantities.values())
                raise UserError(f"{self._key}: '{ours}' is not understood; use {examples}.")
            chosen[places[0]] = ours
        # What the user names wins over another column that looks like the same quantity.
        taken = {found[0] for ours in chosen.values() if (found := self._match(ours))}
        return [
            chosen.get(index, UNUSED if (self._match(name) or [None])[0] in taken else name)
            for index, name in enumerate(names)
        ]

    def _listed(self, indices: Sequence[int]) -> str:
        return ", ".join(repr(self.names[index][:40]) for index in indices[:12])

    def _advice(self, ours: str, index: int | None = None) -> str:
        if self._key is None:
            return f"In the header, name {'that column' if index is None else 'it'} '{ours}'"
        theirs = "NAME_OR_NUMBER" if index is None else index + 1
        return f"Map it with '{self._key}=[{theirs}:{ours}]'"


def simplified(name: str) -> str:
    """'Speed (km/h)' becomes 'speedkmh'."""
    text = unicodedata.normalize("NFKD", name).casefold()
    for symbol, word in (("°", "deg"), ("%", "percent"), ("μ", "u")):
        text = text.replace(symbol, word)
    return re.sub(r"[\W_]", "", text)


def split_renames(renames: Sequence[str], key: str | None) -> dict[str, str]:
    """Our name for each of theirs."""
    pairs = [rename.rpartition(":")[::2] for rename in renames]
    if not all(map(all, pairs)):
        raise UserError(f"{key}: write each entry as THEIRS:OURS, such as 'swa:steering_deg'.")
    return {theirs.strip(): ours.strip() for theirs, ours in pairs}

"""One line of the results: a figure, its baseline, and whether it meets its target."""

import math
from typing import NamedTuple

from tabulate import tabulate

from benchmarks.speed.bench import Side

HEADERS = ("Stage", "Input", "iliar", "Baseline", "Ratio", "Target", "Peak MB")
LOWER_IS_BETTER = (
    *("ms", "s", "rad", "m", "departures", "interventions", "of a step"),
    *("× the quiet time", "× the small input's"),
)


class Row(NamedTuple):
    case: str
    unit: str
    ours: Side
    baseline: str = ""
    theirs: Side | None = None
    target: float | None = None  # the least ratio; without a baseline, a bound on the figure

    @property
    def ratio(self) -> float | None:
        """Above 1 if ours is better."""
        if self.theirs is None:
            return None
        above, below = self.ours.value, self.theirs.value
        if self.unit in LOWER_IS_BETTER:
            above, below = below, above
        return above / below if below else math.inf if above else 1.0

    def verdict(self) -> str:
        if self.target is None:
            return ""
        if self.ratio is not None:
            bound, met = f"≥ {self.target:.3g}×", self.ratio >= self.target
        elif self.unit in LOWER_IS_BETTER:
            bound, met = f"≤ {self.target:g}", self.ours.value <= self.target
        else:
            bound, met = f"≥ {self.target:g}", self.ours.value >= self.target
        return f"{bound}: {'met' if met else 'MISSED'}"

    def cells(self) -> list[str]:
        sides = [side for side in (self.ours, self.theirs) if side and side.peak_mb]
        return [
            self.case,
            f"{_rounded(self.ours.value)} {self.unit}",
            f"{self.baseline}: {_rounded(self.theirs.value)}" if self.theirs else "",
            "" if self.ratio is None else f"{_rounded(self.ratio)}×",
            self.verdict(),
            " / ".join(f"{side.peak_mb:.0f}" for side in sides),
        ]


def table(rows: list[tuple[str, Row]]) -> str:
    lines = [[stage, *row.cells()] for stage, row in rows]
    return tabulate(lines, HEADERS, tablefmt="github", disable_numparse=True)


def _rounded(value: float) -> str:
    return f"{float(f'{value:.3g}'):,g}"

"""Training recipes in the order of how they drive, with the spread over seeds."""

import statistics
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tabulate import tabulate

# What decides, in order; less is better. Departures count whole: per km, a few centimetres of
# distance would break their ties.
DRIVE_ORDER = ("like_constant", "stalled", "departures", "cte_rms_m")
REPLAY_ORDER = ("like_constant", "failed_recoveries", "interventions", "offset_rms_m")
# Unlike the loss, MAE means the same in every recipe.
VALIDATION_ORDER = ("like_constant", "val_mae")
# The same order as one number, for a sweeper.
OBJECTIVE_WEIGHTS = {"like_constant": 10_000, "stalled": 10_000, "departures": 10, "cte_rms_m": 1}
OBJECTIVE_WEIGHTS |= {"failed_recoveries": 100, "interventions": 10, "offset_rms_m": 1}
# The rule behind `beats_constant`, for runs that were stored without it.
MIN_R2 = 0.1
SHOWN = (
    ("departures_per_km", "departures/km", ".2f"),
    ("cte_rms_m", "CTE RMS m", ".3f"),
    ("mean_speed_mps", "speed m/s", ".1f"),
    ("val_loss", "val_loss", ".4f"),
    ("val_mae", "val_mae", ".3f"),
)
SHOWN_FOR_REPLAY = (
    ("failed_recoveries", "failed recoveries", ".1f"),
    ("interventions", "interventions", ".1f"),
    ("offset_rms_m", "offset RMS m", ".3f"),
    ("turn_gain", "turn gain", ".2f"),
    *SHOWN[-2:],
)
REMARKS = {"stalled": "did not finish", "like_constant": "no better than a constant"}

Scores = dict[str, float]


def beats_constant(metrics: dict[str, Any]) -> bool:
    """From a training run's `metrics.json`."""
    return bool(metrics.get("beats_constant", (metrics.get("val_r2") or 0) > MIN_R2))


def was_replayed(metrics: dict[str, Any]) -> bool:
    return metrics.get("score", {}).get("interventions") is not None


def run_scores(metrics: dict[str, Any]) -> Scores:
    scores = {key: metrics.get(key) for key in ("val_loss", "val_mae")}
    scores["like_constant"] = float(not beats_constant(metrics))
    if drive := metrics.get("drive"):
        scores |= {key: drive[key] for key in ("departures", "cte_rms_m", "mean_speed_mps")}
        scores["stalled"] = float(not drive["finished"])
        scores["departures_per_km"] = 1000 * drive["departures"] / max(drive["distance_m"], 1)
    if was_replayed(metrics):
        scores |= {key: metrics["score"].get(key) for key in (*REPLAY_ORDER[1:], "turn_gain")}
    return {key: value for key, value in scores.items() if value is not None}


def objective(scores: Scores) -> float:
    """Less is better."""
    if (order := _order(scores)) == VALIDATION_ORDER:
        return scores["val_mae"]
    return sum(OBJECTIVE_WEIGHTS[key] * scores.get(key, 0) for key in order)


def sort_key(scores: Scores) -> list[float]:
    return [scores.get(key, float("inf")) for key in _order(scores)]


def _order(scores: Scores) -> tuple[str, ...]:
    if "interventions" in scores:
        return REPLAY_ORDER
    return DRIVE_ORDER if "stalled" in scores else VALIDATION_ORDER


@dataclass(frozen=True)
class Recipe:
    """Runs that differ only in their seed, and were scored in the same way."""

    label: str
    scored_on: str  # a closing drive, a replay or validation frames; empty if no run has finished
    finished: dict[Path, Scores]
    unfinished: dict[Path, str]  # and why

    def values(self, key: str) -> list[float]:
        return [scores[key] for scores in self.finished.values() if key in scores]

    def means(self) -> Scores:
        keys = {key for scores in self.finished.values() for key in scores}
        return {key: statistics.fmean(self.values(key)) for key in keys}

    def spread(self, key: str) -> float | None:
        return statistics.stdev(self.values(key)) if len(self.values(key)) > 1 else None

    def cell(self, key: str, style: str) -> str:
        if not self.values(key):
            return "-"
        mean, spread = format(self.means()[key], style), self.spread(key)
        return mean if spread is None else f"{mean} ± {spread:{style}}"


@dataclass(frozen=True)
class Ranking:
    sweep: str
    recipes: list[Recipe]
    superseded_count: int  # of runs that a later run of the same command has replaced

    @property
    def notes(self) -> list[str]:
        note = (
            f"{self.superseded_count} earlier run(s) of the same commands, from other data or "
            "defaults, are left out; sweep=all has them."
        )
        return [note] if self.superseded_count else []

    @property
    def groups(self) -> dict[str, list[Recipe]]:
        """The recipes that can be compared, the best first, by what they were scored on."""
        ordered = sorted(self.recipes, key=lambda recipe: (sort_key(recipe.means()), recipe.label))
        names = sorted({recipe.scored_on for recipe in ordered if recipe.finished})
        return {name: [each for each in ordered if each.scored_on == name] for name in names}

    @property
    def best(self) -> dict[str, Path]:
        """The best seed of each group's best recipe: one lucky seed does not make a recipe win."""
        best = {}
        for name, (recipe, *_) in self.groups.items():
            path, scores = min(recipe.finished.items(), key=lambda run: sort_key(run[1]))
            if not scores["like_constant"]:
                best[name] = path
        return best

    @property
    def winner(self) -> Path | None:
        return next(iter(self.best.values()), None) if len(self.groups) == 1 else None

    def text(self) -> str:
        lines = [f"Sweep {self.sweep}: mean ± standard deviation over seeds"]
        for name, recipes in self.groups.items():
            lines += [f"\nScored on {name}:", _table(recipes)]
        for recipe in self.recipes:
            lines += [f"{path} ({recipe.label}) {why}" for path, why in recipe.unfinished.items()]
        return "\n".join([*lines, *self.notes, self.conclusion()])

    def conclusion(self) -> str:
        if path := self.winner:
            # `iliar export` alone takes the newest sweep's winner, which may be another.
            return f"The winner is {path}; `iliar export run={path}` takes it to models/."
        if not self.groups:
            return "There is no winner, because no run has finished."
        if not self.best:
            return "There is no winner, because no network steers better than a constant."
        best = "; ".join(f"on {name}, {path}" for name, path in self.best.items())
        return (
            f"There is no one winner, because the runs were scored differently (the best: {best}). "
            "To compare them, repeat their commands with one closing drive, such as "
            "closing_drive.circuit=circuit3."
        )

    def plain(self) -> dict[str, Any]:
        ordered = [recipe for recipes in self.groups.values() for recipe in recipes]
        recipes = [
            {
                "recipe": recipe.label,
                "scored_on": recipe.scored_on or None,
                "mean": recipe.means(),
                "standard_deviation": {key: recipe.spread(key) for key in recipe.means()},
                "runs": {str(path): scores for path, scores in recipe.finished.items()},
                "unfinished": {str(path): why for path, why in recipe.unfinished.items()},
            }
            for recipe in ordered + [each for each in self.recipes if not each.finished]
        ]
        winner = self.winner and str(self.winner)
        return {"sweep": self.sweep, "winner": winner, "notes": self.notes, "recipes": recipes}


def _table(recipes: list[Recipe]) -> str:
    shown = SHOWN_FOR_REPLAY if recipes[0].values("interventions") else SHOWN
    rows = [
        [
            str(place),
            recipe.label + "".join(f" ({v})" for k, v in REMARKS.items() if any(recipe.values(k))),
            f"{len(recipe.finished)}/{len(recipe.finished) + len(recipe.unfinished)}",
            *(recipe.cell(key, style) for key, _, style in shown),
        ]
        for place, recipe in enumerate(recipes, start=1)
    ]
    headings = ["#", "recipe", "seeds", *(heading for _, heading, _ in shown)]
    return tabulate(rows, headings, disable_numparse=True)

"""A sweep's recipes in the order of how they drive, with the spread over seeds."""

import logging
import math
import statistics
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tabulate import tabulate

from iliar import files
from iliar.config.training import RankConfig
from iliar.errors import UserError
from iliar.learning.run_folder import About, RunFolder, find_runs
from iliar.workflows.folders import refuse_overwriting

ALL = "all"
# What decides, in order; less is better. Unlike the loss, MAE means the same in every recipe.
# Departures count whole: per km, a few centimetres of distance would break their ties.
ORDER = ("stalled", "departures", "cte_rms_m", "val_mae")
SHOWN = (
    ("departures_per_km", "departures/km", ".2f"),
    ("cte_rms_m", "CTE RMS m", ".3f"),
    ("mean_speed_mps", "speed m/s", ".1f"),
    ("val_loss", "val_loss", ".4f"),
    ("val_mae", "val_mae", ".3f"),
)
UNFINISHED = {"RUNNING": "running", "KILLED": "stopped", "FAILED": "failed"}

Runs = dict[RunFolder, About]
Scores = dict[str, float]

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Recipe:
    """Runs that differ only in their seed."""

    label: str
    finished: dict[RunFolder, Scores]
    unfinished: dict[RunFolder, str]  # and why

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
    recipes: list[Recipe]  # the best first
    notes: list[str]

    @property
    def winner(self) -> RunFolder | None:
        """The best seed of the best recipe: one lucky seed does not make a recipe win."""
        finished = self.recipes[0].finished
        return min(finished, key=lambda run: _badness(finished[run]), default=None)

    def text(self) -> str:
        rows = [
            [
                str(place) if recipe.finished else "-",
                recipe.label + (" (did not finish)" if any(recipe.values("stalled")) else ""),
                f"{len(recipe.finished)}/{len(recipe.finished) + len(recipe.unfinished)}",
                *(recipe.cell(key, style) for key, _, style in SHOWN),
            ]
            for place, recipe in enumerate(self.recipes, start=1)
        ]
        headings = ["#", "recipe", "seeds", *(heading for _, heading, _ in SHOWN)]
        lines = [
            f"Sweep {self.sweep}: mean ± standard deviation over seeds",
            tabulate(rows, headings, disable_numparse=True),
            *(
                f"{run.path} ({recipe.label}) {why}"
                for recipe in self.recipes
                for run, why in recipe.unfinished.items()
            ),
            *self.notes,
        ]
        if self.winner:
            # A bare `iliar export` takes the newest sweep's winner, which may be another.
            path = self.winner.path
            lines.append(f"The winner is {path}; `iliar export run={path}` takes it to models/.")
        return "\n".join(lines)

    def plain(self) -> dict[str, Any]:
        recipes = [
            {
                "recipe": recipe.label,
                "mean": recipe.means(),
                "standard_deviation": {key: recipe.spread(key) for key in recipe.means()},
                "runs": {str(run.path): scores for run, scores in recipe.finished.items()},
                "unfinished": {str(run.path): why for run, why in recipe.unfinished.items()},
            }
            for recipe in self.recipes
        ]
        winner = self.winner and str(self.winner.path)
        return {"sweep": self.sweep, "winner": winner, "notes": self.notes, "recipes": recipes}


def rank(config: RankConfig) -> Ranking:
    runs = runs_under(config.runs)
    ranking = rank_sweep(runs, config.sweep or next(iter(_sweeps(runs)), ALL))
    if config.out is not None:
        refuse_overwriting(config, config.out, "ranking.json")
    log.info("%s", ranking.text())
    if others := [name for name in _sweeps(runs) if name != ranking.sweep]:
        log.info("Other sweeps here, for sweep=: %s.", ", ".join(others))
    if config.out is not None:
        files.write_json(config.out / "ranking.json", ranking.plain())
        log.info("Wrote %s", config.out / "ranking.json")
    return ranking


def runs_under(folder: Path) -> Runs:
    if not (runs := find_runs([folder])):
        raise UserError(f"There is no run in {folder}/; name another folder, or run `iliar train`.")
    return runs


def rank_sweep(runs: Runs, sweep: str) -> Ranking:
    trainings = {run: about for run, about in runs.items() if about.recipe_key}
    members = {run: about for run, about in trainings.items() if sweep in (ALL, *about.sweeps)}
    if not members:
        raise UserError(
            f"There is no training run of sweep={sweep} here; choose from "
            f"{', '.join([*_sweeps(runs), ALL])}."
        )
    current = members if sweep == ALL else _without_superseded(members, sweep)
    groups: dict[str, Runs] = defaultdict(dict)
    for run, about in current.items():
        groups[about.recipe_key][run] = about
    labels = _labels({key: next(iter(group.values())) for key, group in groups.items()}, sweep)
    recipes = [_recipe(labels[key], group) for key, group in groups.items()]
    recipes.sort(key=lambda recipe: (_badness(recipe.means()), recipe.label))
    drives = {run.read_metrics().get("drive_key") for each in recipes for run in each.finished}
    notes = []
    if superseded := len(members) - len(current):
        notes.append(
            f"{superseded} earlier run(s) of the same commands, from other data or defaults, "
            "are left out; sweep=all has them."
        )
    if drives == {None}:
        notes.append("These runs had no closing drive, so they are in the order of val_mae.")
    elif len(drives) > 1:
        notes.append(
            "These runs had different closing drives, or none, so the order is not fair; "
            "repeat their commands with the same closing_drive keys."
        )
    return Ranking(sweep, recipes, notes)


def _without_superseded(members: Runs, sweep: str) -> Runs:
    """Of the runs that one command line has made, the one that it made or reused last."""
    by_age = sorted(members, key=lambda run: members[run].sweeps[sweep].joined_s)
    latest = {frozenset(members[run].sweeps[sweep].overrides) or run: run for run in by_age}
    return {run: members[run] for run in latest.values()}


def _sweeps(runs: Runs) -> list[str]:
    """The newest first."""
    joins = [(m.joined_s, name) for about in runs.values() for name, m in about.sweeps.items()]
    return list(dict.fromkeys(name for _, name in sorted(joins, reverse=True)))


def _labels(abouts: dict[str, About], sweep: str) -> dict[str, str]:
    """The overrides that tell each recipe from the others."""
    told = {
        key: [
            each
            for each in (about.sweeps.get(sweep) or about).overrides
            if not each.startswith("seed=")
        ]
        for key, about in abouts.items()
    }
    shared = set.intersection(*map(set, told.values()))
    labels = {
        key: " ".join(each for each in overrides if each not in shared) or "defaults"
        for key, overrides in told.items()
    }
    if len(labels) == 1:
        return {key: " ".join(overrides) or "defaults" for key, overrides in told.items()}
    # The data or a default changed between two launches of one command.
    counts = Counter(labels.values())
    return {key: text + f" [{key}]" * (counts[text] > 1) for key, text in labels.items()}


def _recipe(label: str, runs: Runs) -> Recipe:
    finished, unfinished = {}, {}
    for run, about in runs.items():
        if (status := run.status()) == "FINISHED":
            finished[run] = _scores(run.read_metrics())
        else:
            why = about.error or f"after {len(run.read_history())} epoch(s)"
            unfinished[run] = f"{UNFINISHED[status]}: {why}"
    return Recipe(label, finished, unfinished)


def _scores(metrics: dict[str, Any]) -> Scores:
    scores = {key: metrics.get(key) for key in ("val_loss", "val_mae")}
    if drive := metrics.get("drive"):
        scores |= {key: drive[key] for key in ("departures", "cte_rms_m", "mean_speed_mps")}
        scores["stalled"] = float(not drive["finished"])
        scores["departures_per_km"] = 1000 * drive["departures"] / max(drive["distance_m"], 1)
    return {key: value for key, value in scores.items() if value is not None}


def _badness(scores: Scores) -> list[float]:
    return [scores.get(key, math.inf) for key in ORDER]

"""Finds a sweep's runs, and sorts them into recipes that can be compared."""

import logging
from collections import Counter, defaultdict
from pathlib import Path

import yaml

from iliar import files
from iliar.analysis.ranking import Ranking, Recipe, run_scores, was_replayed
from iliar.config.training import RankConfig
from iliar.errors import UserError
from iliar.keys import short_key
from iliar.learning.run_folder import RunFolder, RunMetadata, find_runs
from iliar.output_folder import output_folder

ALL = "all"
UNFINISHED = {"RUNNING": "running", "KILLED": "stopped", "FAILED": "failed"}
# The keys of `data`, or their beginnings, that decide which frames a run validates on.
SPLIT_KEYS = ("validation_", "split_seed", "exclude", "drop_repeats", "max_cte", "keep_recoveries")

Runs = dict[RunFolder, RunMetadata]

log = logging.getLogger(__name__)


def rank(config: RankConfig) -> Ranking:
    runs = runs_under(config.runs)
    ranking = rank_sweep(runs, config.sweep or next(iter(_sweeps(runs)), ALL))
    log.info("%s", ranking.text())
    if others := [name for name in _sweeps(runs) if name != ranking.sweep]:
        log.info("Other sweeps here, for sweep=: %s.", ", ".join(others))
    if config.out is not None:
        with output_folder(config.out, ["ranking.json"], config.overwrite) as out:
            files.write_json(out.staging / "ranking.json", ranking.plain())
        log.info("Wrote %s", out.path / "ranking.json")
    return ranking


def runs_under(folder: Path) -> Runs:
    if not (runs := find_runs([folder])):
        raise UserError(f"There is no run in {folder}/; name another folder, or run `iliar train`.")
    return runs


def rank_sweep(runs: Runs, sweep: str) -> Ranking:
    trainings = [run for run in runs if runs[run].recipe_key]
    members = {run: runs[run] for run in trainings if sweep in (ALL, *runs[run].sweeps)}
    if not members:
        choices = ", ".join([*_sweeps(runs), ALL])
        raise UserError(f"There is no training run of sweep={sweep} here; choose from {choices}.")
    current = members if sweep == ALL else _without_superseded(members, sweep)
    labels = _labels({metadata.recipe_key: metadata for metadata in current.values()}, sweep)
    by_recipe: dict[str, Runs] = defaultdict(dict)
    for run, metadata in current.items():
        by_recipe[labels[metadata.recipe_key]][run] = metadata
    recipes = [recipe for label, seeds in by_recipe.items() for recipe in _recipes(label, seeds)]
    return Ranking(sweep, recipes, superseded_count=len(members) - len(current))


def _recipes(label: str, seeds: Runs) -> list[Recipe]:
    """One, unless the seeds were scored in different ways."""
    finished: dict[str, dict[Path, dict[str, float]]] = defaultdict(dict)
    unfinished = {}
    for run, metadata in seeds.items():
        if (status := run.status()) == "FINISHED":
            finished[_scored_on(run, metadata)][run.path] = run_scores(run.read_metrics())
        else:
            why = metadata.error or f"after {len(run.read_history())} epoch(s)"
            unfinished[run.path] = f"{UNFINISHED[status]}: {why}"
    first, *others = finished.items() or [("", {})]
    return [Recipe(label, *first, unfinished), *(Recipe(label, *each, {}) for each in others)]


def _scored_on(run: RunFolder, metadata: RunMetadata) -> str:
    metrics = run.read_metrics()
    if "drive" in metrics:
        return f"closing drive {metrics['drive_key']}"
    if was_replayed(metrics):
        return f"replay {metrics['drive_key']} of the held-out stretches"
    if not (frames := metrics.get("validation_fingerprint")):  # as stored by version 0.1
        data = yaml.safe_load(run.config.read_bytes())["data"]
        split = sorted(item for item in data.items() if item[0].startswith(SPLIT_KEYS))
        frames = short_key(repr([metadata.data_fingerprint, split]))
    return f"validation frames {frames} by val_mae, with no closing drive"


def _without_superseded(members: Runs, sweep: str) -> Runs:
    """Of the runs that one command line has made, the one that it made or reused last."""
    by_age = sorted(members, key=lambda run: members[run].sweeps[sweep].joined_s)
    latest = {frozenset(members[run].sweeps[sweep].overrides) or run: run for run in by_age}
    return {run: members[run] for run in latest.values()}


def _sweeps(runs: Runs) -> list[str]:
    """The newest first."""
    joins = [(job.joined_s, name) for run in runs.values() for name, job in run.sweeps.items()]
    return list(dict.fromkeys(name for _, name in sorted(joins, reverse=True)))


def _labels(recipes: dict[str, RunMetadata], sweep: str) -> dict[str, str]:
    """The overrides that tell each recipe from the others."""
    typed = {key: (run.sweeps.get(sweep) or run).overrides for key, run in recipes.items()}
    shared = set.intersection(*map(set, typed.values())) if len(typed) > 1 else set()
    labels = {
        key: " ".join(x for x in overrides if x not in shared and not x.startswith("seed="))
        or "defaults"
        for key, overrides in typed.items()
    }
    # The data or a default changed between two launches of one command.
    counts = Counter(labels.values())
    return {key: text + f" [{key}]" * (counts[text] > 1) for key, text in labels.items()}

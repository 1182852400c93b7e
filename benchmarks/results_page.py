"""Makes the tables and the picture of docs/results.md from the MLflow runs of `study.py`.

python benchmarks/results_page.py
"""

import re
from collections.abc import Callable
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure
from scipy import stats
from study import EXPERIMENT, trials
from tabulate import tabulate

from iliar import files
from iliar.analysis.pages import figure_png
from iliar.learning.tracking import tracking_uri

PAGE = Path(__file__).parents[1] / "docs" / "results.md"
PICTURE = PAGE.parent / "images" / "loss_against_error.png"
COLUMNS = {
    "params.trial.part": "part",
    "params.trial.label": "label",
    "params.trial.seed": "seed",
    "metrics.val_loss": "val_loss",
    "metrics.val_mae": "val_mae",
    "metrics.drive/departures": "departures",
    "metrics.drive/distance_m": "distance_m",
    "metrics.drive/cte_rms_m": "cte_rms_m",
    "metrics.drive/cte_max_m": "cte_max_m",
    "metrics.drive/mean_speed_mps": "speed_mps",
    "metrics.drive/lateral_acceleration_max_mps2": "lateral_mps2",
}


def load_runs() -> pd.DataFrame:
    """In the study's own order."""
    import mlflow

    mlflow.set_tracking_uri(tracking_uri())
    found = mlflow.search_runs(experiment_names=[EXPERIMENT], filter_string="status = 'FINISHED'")
    if len(found) == 0:
        raise SystemExit("MLflow has no runs of the study here; see benchmarks/study.py.")
    runs = pd.DataFrame(found).rename(columns=COLUMNS)[list(COLUMNS.values())]
    order = pd.DataFrame(trials(Path()))[["part", "label", "seed"]].astype(str)
    return order.merge(runs.drop_duplicates(list(order.columns)))


def each_run(runs: pd.DataFrame) -> list[list[str]]:
    several_seeds = runs.seed.nunique() > 1
    heading = ["Departures", "CTE RMS, m", "CTE max, m", "Mean speed, m/s", "Peak lateral, m/s²"]
    return [["", *heading]] + [
        [
            f"`{run.label}`"
            if "=" in run.label
            else run.label + several_seeds * f", seed {run.seed}",
            f"{run.departures:.0f} in {run.distance_m / 1000:.1f} km",
            f"{run.cte_rms_m:.3f}",
            f"{run.cte_max_m:.2f}",
            f"{run.speed_mps:.2f}",
            f"{run.lateral_mps2:.1f}",
        ]
        for run in runs.itertuples()
    ]


def over_seeds(runs: pd.DataFrame) -> list[list[str]]:
    def interval(values: pd.Series) -> str:
        return f"{values.mean():.3f} ± {stats.t.ppf(0.975, len(values) - 1) * values.sem():.3f}"

    default_m = runs.cte_rms_m[runs.label == "default"]
    rows = [["", "Departures", "CTE RMS, m", "`val_mae`, rad", "Against the default"]]
    for label, group in runs.groupby("label", sort=False):
        test = stats.ttest_ind(group.cte_rms_m, default_m, equal_var=False)
        verdict = (
            "no clear change" if test.pvalue > 0.05 else "worse" if test.statistic > 0 else "better"
        )
        row = [
            label,
            f"{group.departures.sum():.0f}",
            interval(group.cte_rms_m),
            interval(group.val_mae),
        ]
        rows.insert(
            1 if label == "default" else len(rows), [*row, "" if label == "default" else verdict]
        )
    return rows


def loss_against_error(runs: pd.DataFrame) -> Figure:
    figure = Figure(figsize=(8.5, 4), layout="constrained")
    axes = figure.subplots()
    for number, (label, group) in enumerate(runs.groupby("label", sort=False)):
        axes.scatter(group.val_loss, group.cte_rms_m, marker="os"[number // 10], label=label)
    axes.set(xlabel="val_loss, on each run's own data and loss", ylabel="closed-loop CTE RMS (m)")
    axes.set_xscale("log")
    axes.grid(alpha=0.3)
    figure.legend(loc="outside right center", frameon=False)
    return figure


def main() -> None:
    runs, page = load_runs(), PAGE.read_text()
    for part, group in runs.groupby("part"):
        rows: Callable[[pd.DataFrame], list[list[str]]] = (
            over_seeds if part == "Ablations" else each_run
        )
        table = tabulate(rows(group), "firstrow", "github", disable_numparse=True)
        before, start, _, end, after = re.split(f"(<!-- {part} -->|<!-- /{part} -->)", page)
        page = f"{before}{start}\n{table}\n{end}{after}"
    files.write_text(PAGE, page)
    files.write_bytes(PICTURE, figure_png(loss_against_error(runs[runs.part == "Ablations"])))
    print(f"Wrote {PAGE} and {PICTURE}")


if __name__ == "__main__":
    main()

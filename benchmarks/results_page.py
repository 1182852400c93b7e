"""Makes the tables of docs/results.md from the MLflow runs of `study.py`.

python benchmarks/results_page.py
"""

import re
from pathlib import Path

import pandas as pd
from study import EXPERIMENT, trials
from tabulate import tabulate

from iliar import files
from iliar.learning.tracking import tracking_uri

PAGE = Path(__file__).parents[1] / "docs" / "results.md"
COLUMNS = {
    "params.trial.part": "part",
    "params.trial.label": "label",
    "params.trial.seed": "seed",
    "metrics.drive/stops": "stops",
    "metrics.drive/departures": "departures",
    "metrics.drive/distance_m": "distance_m",
    "metrics.drive/cte_rms_m": "cte_rms_m",
    "metrics.drive/cte_max_m": "cte_max_m",
    "metrics.drive/mean_speed_mps": "speed_mps",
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


def table(runs: pd.DataFrame) -> str:
    """A row for each label. Counts are summed over its seeds, and errors given for each."""
    rows = [
        [
            f"`{label}`" if "=" in str(label) else label,
            f"{seeds.distance_m.sum() / 1000:.1f}",
            f"{seeds.departures.sum():.0f}",
            f"{seeds.stops.sum():.0f}",
            ", ".join(f"{rms_m:.3f}" for rms_m in seeds.cte_rms_m),
            f"{seeds.cte_max_m.max():.2f}",
            f"{seeds.speed_mps.min():.2f}",
        ]
        for label, seeds in runs.groupby("label", sort=False)
    ]
    headings = ["", "km", "Departures", "Stops", "CTE RMS, m", "CTE max, m", "Mean speed, m/s"]
    return tabulate(rows, headings, "github", disable_numparse=True)


def main() -> None:
    page = PAGE.read_text()
    for part, runs in load_runs().groupby("part"):
        before, start, _, end, after = re.split(f"(<!-- {part} -->|<!-- /{part} -->)", page)
        page = f"{before}{start}\n{table(runs)}\n{end}{after}"
    files.write_text(PAGE, page)
    print(f"Wrote {PAGE}")


if __name__ == "__main__":
    main()

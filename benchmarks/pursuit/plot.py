"""The figure and table of the pure-pursuit study: python benchmarks/pursuit/plot.py [RESULTS]"""

import json
import sys
from pathlib import Path

from matplotlib.figure import Figure
from tabulate import tabulate

CASES = {
    "no_lag": "2 m/s, no lag",
    "lag_1mps": "1 m/s",
    "lag_2mps": "2 m/s",
    "lag_3mps": "3 m/s",
    "fix_1hz": "2 m/s, 1 Hz fix",
}


def read_case(folder: Path, case: str) -> dict[float, dict]:
    """Metrics by rising look-ahead, which ends each job's folder name."""
    found = folder.glob(f"experiment-{case}_*/metrics.json")
    files = sorted((float(file.parent.name.rpartition("-")[2]), file) for file in found)
    if not files:
        sys.exit(f"{folder} holds no results; run the multirun in docs/pursuit_study.md first.")
    return {lookahead_m: json.loads(file.read_text()) for lookahead_m, file in files}


def main(results: str = "results/pursuit") -> None:
    figure = Figure(figsize=(9, 3.4), layout="constrained")
    error, length = figure.subplots(1, 2)
    rows = []
    for case, label in CASES.items():
        runs = read_case(Path(results), case)
        rms_m = [run["cte_rms_m"] for run in runs.values()]
        extra = [100 * (run["driven_m"] / run["distance_m"] - 1) for run in runs.values()]
        error.semilogy(list(runs), rms_m, "o-", markersize=3, label=label)
        length.plot(list(runs), extra, "o-", markersize=3)
        cells = [f"{m:.3f} / {percent:+.1f}%" for m, percent in zip(rms_m, extra, strict=True)]
        rows.append([label, *cells])
    error.set(xlabel="look-ahead (m)", ylabel="CTE RMS (m)")
    length.set(xlabel="look-ahead (m)", ylabel="driven beyond the path's length (%)", ylim=(-5, 5))
    for axes in (error, length):
        axes.grid(color="0.9")
    error.legend(fontsize=8)
    figure.savefig(Path(results, "study.png"), dpi=100)
    print(tabulate(zip(["Look-ahead, m", *runs], *rows, strict=True), "firstrow", "github"))
    print(f"Wrote {Path(results, 'study.png')}")


if __name__ == "__main__":
    main(*sys.argv[1:])

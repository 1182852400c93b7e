"""The table in docs/controllers.md: python benchmarks/controllers.py CIRCUITS [OUT]

Each row is one `iliar evaluate`. Rows that are already in OUT are not driven again.
"""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
from tabulate import tabulate

from iliar.analysis.drive_log import load_drives

FAST = "driving.cruise_mps=20"
ROWS = {
    "Pure pursuit": "controller=pure_pursuit",
    "Stanley": "controller=stanley",
    "PID": "controller=pid",
    "MPC": "controller=mpc",
    "MPC, 20 m/s": f"controller=mpc {FAST}",
    "PID, 20 m/s": f"controller=pid {FAST}",
    "PID, 20 m/s, corners at 3 m/s²": f"controller=pid {FAST} controller.corner_lateral_mps2=3",
    "PID, 20 m/s, corners at 3.5 m/s²": f"controller=pid {FAST} controller.corner_lateral_mps2=3.5",
    "MPC, no compensation": "controller=mpc controller.latency_s=0",
    "MPC, 20 m/s, no compensation": f"controller=mpc {FAST} controller.latency_s=0",
}
COLUMNS = {
    "departures": ("Departures", "d"),
    "cte_rms_m": ("CTE RMS, m", ".3f"),
    "cte_max_m": ("CTE max, m", ".2f"),
    "worst_rms_m": ("Worst circuit's RMS, m", ".3f"),
    "mean_speed_mps": ("Mean speed, m/s", ".2f"),
    "steering_rate_rms_radps": ("Steering rate RMS, rad/s", ".2f"),
    "step_ms": ("Median step, ms", ".2f"),
}


def measure(overrides: str, circuits: str, parent: Path) -> list[str]:
    out = parent / overrides.replace("controller", "").replace("=", "-").replace(" ", "").strip("-")
    if not (out / "metrics.json").exists():
        keys = [*overrides.split(), f"circuit='{circuits}'", f"out='{out}'", "report=false"]
        command = [sys.executable, "-m", "iliar.evaluate", *keys, "workers=1"]
        subprocess.run(command, check=True, stdout=sys.stderr)
    metrics = json.loads((out / "metrics.json").read_text())
    metrics["worst_rms_m"] = max(row["cte_rms_m"] for row in metrics["circuits"])
    steps_s = np.concatenate([drive["controller_s"] for drive in load_drives(out)])
    metrics["step_ms"] = 1000 * np.median(steps_s)
    return [format(metrics[key], style) for key, (_, style) in COLUMNS.items()]


def main(circuits: str, out: str = "results/controllers") -> None:
    rows = [[name, *measure(keys, circuits, Path(out))] for name, keys in ROWS.items()]
    headings = ["Controller", *(heading for heading, _ in COLUMNS.values())]
    print(tabulate(rows, headings, "github", disable_numparse=True))


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    main(*sys.argv[1:])

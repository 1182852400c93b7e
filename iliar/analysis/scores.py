"""The numbers in a drive's `metrics.json`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from tabulate import tabulate

from iliar.analysis.drive_log import DriveLog
from iliar.control.turning import STANDSTILL_MPS

# Bojarski et al., arXiv 1604.07316: the time that a person takes to put the car right.
INTERVENTION_S = 6.0

# Key, heading and format of the scores that people see.
SHOWN = (
    ("laps", "laps", ".2f"),
    ("distance_m", "distance m", ".0f"),
    ("mean_speed_mps", "speed m/s", ".2f"),
    ("departures", "departures", "d"),
    ("stops", "stops", "d"),
    ("autonomy", "autonomy %", ".1f"),
    ("cte_rms_m", "CTE RMS m", ".3f"),
    ("cte_max_m", "CTE max m", ".2f"),
)


def score_drives(drives: Sequence[DriveLog]) -> dict[str, Any]:
    rows = [{"circuit": drive.road.name, **_score([drive])} for drive in drives]
    return {**_score(drives), "circuits": rows}


def _score(drives: Sequence[DriveLog]) -> dict[str, Any]:
    steps = np.concatenate([drive.steps for drive in drives])
    # Along the road, so that weaving earns nothing.
    distances_m = [drive["progress_m"][-1] - drive["progress_m"][0] for drive in drives]
    elapsed_s = max(float(sum(np.ptp(drive["time_s"]) for drive in drives)), 1e-9)
    departures = int(steps["departed"].sum())
    rates_radps = np.concatenate(
        [np.diff(d["steering_rad"]) / np.diff(d["time_s"]) for d in drives]
    )
    laps = sum(m / drive.road.length_m for m, drive in zip(distances_m, drives, strict=True))
    return {
        "laps": round(float(laps), 2),
        "distance_m": float(sum(distances_m)),
        "mean_speed_mps": float(sum(distances_m)) / elapsed_s,
        "departures": departures,
        "stops": sum(map(_stops, drives)),
        "autonomy": 100 * (1 - INTERVENTION_S * departures / elapsed_s),
        "cte_rms_m": _rms(steps["cte_m"][~_stopped(steps)]),
        "cte_max_m": float(np.abs(steps["cte_m"]).max()),
        "finished": all(drive.finished for drive in drives),
        "elapsed_s": elapsed_s,
        "driven_m": sum(map(_driven_m, drives)),
        "steering_rate_rms_radps": _rms(rates_radps),
        "lateral_acceleration_max_mps2": max(map(_peak_lateral_mps2, drives)),
        "controller_time_mean_ms": 1000 * float(steps["controller_s"].mean()),
        "controller_time_p99_ms": 1000 * float(np.percentile(steps["controller_s"], 99)),
        "controller_fallbacks": int(steps["fallback"].sum()),
    }


def _stopped(steps: np.ndarray) -> np.ndarray:
    """Standing still on the line must not lower the error."""
    return (steps["blind"] > 0) & (np.abs(steps["speed_mps"]) < STANDSTILL_MPS)


def _stops(drive: DriveLog) -> int:
    spell = np.cumsum(drive["blind"] == 0)  # the same number throughout each blind spell
    return len(np.unique(spell[_stopped(drive.steps)]))


def _rms(values: np.ndarray) -> float:
    return float(np.sqrt(np.mean(values**2))) if len(values) else 0.0


def _driven_m(drive: DriveLog) -> float:
    """The length of the car's own track: under `distance_m` if it cuts corners."""
    moves_m = np.hypot(np.diff(drive["x_m"]), np.diff(drive["y_m"]))
    return float(moves_m[drive["departed"][:-1] == 0].sum())


def _peak_lateral_mps2(drive: DriveLog) -> float:
    turning_mps2 = drive["speed_mps"] * drive["yaw_rate_radps"]
    sliding_mps2 = np.diff(drive["lateral_speed_mps"]) / np.diff(drive["time_s"])
    total_mps2 = (turning_mps2[1:] + turning_mps2[:-1]) / 2 + sliding_mps2
    # Being put back on the road is no acceleration.
    return float(np.abs(total_mps2[drive["departed"][:-1] == 0]).max(initial=0))


def summary_rows(metrics: dict[str, Any]) -> list[list[str]]:
    """Headings, a row for each circuit, and the total if there are several."""
    rows = metrics["circuits"]
    if len(rows) > 1:
        rows = [*rows, {**metrics, "circuit": "all"}]
    return [["circuit", *(heading for _, heading, _ in SHOWN)]] + [
        [
            row["circuit"] + ("" if row["finished"] else " (did not finish)"),
            *(format(row.get(key, 0), style) for key, _, style in SHOWN),
        ]
        for row in rows
    ]


def summary_table(metrics: dict[str, Any]) -> str:
    return tabulate(summary_rows(metrics), "firstrow", disable_numparse=True, stralign="right")

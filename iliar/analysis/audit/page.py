"""The audit's `report.html`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import yaml
from matplotlib.figure import Figure

from iliar.analysis.audit.findings import Evidence, Finding
from iliar.analysis.clip import side_by_side
from iliar.analysis.pages import figure_uri, image_uri, render_page
from iliar.analysis.steering_histogram import steering_histogram

WORST_COUNT = 8
WORST_APART_FRAMES = 20
MAX_TIME_POINTS = 2000
MAX_LISTED = 2000

# A row of the table, and its views side by side with their label after augmentation.
Augmented = tuple[int, np.ndarray, float]


def audit_page(
    evidence: Evidence,
    findings: Sequence[Finding],
    samples: Sequence[Augmented],
    geometry: dict[str, Any],
    config: dict[str, Any],
) -> str:
    dataset, steering_rad = evidence.dataset, evidence.column("steering_rad")
    histogram = steering_histogram(
        steering_rad[evidence.train], steering_rad[evidence.balanced], evidence.turn_rad
    )

    def shown(row: int, more: str = "") -> tuple[str, str]:
        place = dataset.name(np.array([row])).rpartition("-")[0]
        caption = f"{place}, label {steering_rad[row]:+z.2f} rad{more}"
        return image_uri(side_by_side(dataset.frames(row))), caption

    pairs = [
        (shown(row), (image_uri(image), f"augmented, label {label_rad:+z.2f} rad"))
        for row, image, label_rad in samples
    ]
    predicted_rad = evidence.survey["predicted_rad"]
    return render_page(
        "audit.html",
        findings=findings,
        summary=_summary(evidence),
        histogram=figure_uri(histogram),
        over_time=figure_uri(_over_time(evidence)),
        recordings=_recordings(evidence),
        geometry=geometry,
        samples=[picture for pair in pairs for picture in pair],
        worst=[shown(row, f", model {predicted_rad[row]:+.2f} rad") for row in _worst(evidence)],
        damage=dataset.damage[:MAX_LISTED],
        unlisted_damage=max(0, len(dataset.damage) - MAX_LISTED),
        config=yaml.safe_dump(config, sort_keys=False),
    )


def _summary(evidence: Evidence) -> list[list[object]]:
    def share(value: float) -> str:
        return "unknown" if np.isnan(value) else f"{value:.1%}"

    dataset = evidence.dataset
    return [
        ["frames", dataset.frame_count],
        ["damaged", dataset.lost_count],
        ["excluded by range", len(dataset.table) - len(evidence.kept)],
        ["dropped as exact copies", len(evidence.repeated)],
        ["dropped as too far off line", len(evidence.off_line)],
        ["held out for validation", len(evidence.validation)],
        ["left to train on", len(evidence.train)],
        ["in an epoch, after balancing", len(evidence.balanced)],
        ["turns that go left", share(evidence.left_share)],
        [
            f"recoveries (over {evidence.recovery_cte_m:.2g} m off line)",
            share(evidence.recovery_share),
        ],
    ]


def _recordings(evidence: Evidence) -> list[list[object]]:
    groups = evidence.dataset.table.assign(row=np.arange(len(evidence.survey))).groupby("recording")
    table = groups.agg(start=("row", "first"), frames=("row", "size"), cameras=("cameras", "max"))
    names = evidence.dataset.recordings
    rows = [[names[number], *values] for number, *values in table.head(MAX_LISTED).itertuples()]
    return [["recording", "starts at", "frames", "cameras"], *rows]


def _over_time(evidence: Evidence) -> Figure:
    figure = Figure(figsize=(10, 5.5), layout="constrained")
    count = len(evidence.survey)
    # Thinned to a drawable number of points, each keeping its extremes.
    starts = np.arange(0, count, count // MAX_TIME_POINTS + 1)
    held_out = np.isin(starts, evidence.validation)
    panels = {"steering_rad": "steering (rad)", "cte_m": "CTE (m)", "speed_mps": "speed (m/s)"}
    for axes, (name, label) in zip(figure.subplots(3, sharex=True), panels.items(), strict=True):
        values = evidence.column(name)
        axes.set_ylabel(label)
        if np.isnan(values).all():
            axes.text(0.5, 0.5, "not recorded", ha="center", transform=axes.transAxes)
            axes.set_yticks([])
            continue
        low, high = np.fmin.reduceat(values, starts), np.fmax.reduceat(values, starts)
        axes.fill_between(starts, low, high, color="C0", linewidth=0.8)
        axes.fill_between(
            starts,
            0,
            1,
            where=held_out,
            color="C1",
            alpha=0.2,
            linewidth=0,
            transform=axes.get_xaxis_transform(),
        )
    axes.set_xlabel("frames of all recordings in a row; those shaded are held out for validation")
    return figure


def _worst(evidence: Evidence) -> list[int]:
    """The frames where the model is most wrong, from different moments."""
    error_rad = np.abs(evidence.survey["predicted_rad"] - evidence.column("steering_rad"))
    candidates = evidence.kept[np.isfinite(error_rad[evidence.kept])]
    rows: list[int] = []
    while len(candidates) and len(rows) < WORST_COUNT:
        rows.append(int(candidates[error_rad[candidates].argmax()]))
        candidates = candidates[np.abs(candidates - rows[-1]) > WORST_APART_FRAMES]
    return rows

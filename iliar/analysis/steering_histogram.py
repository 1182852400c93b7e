"""What balancing does to the labels."""

import numpy as np
from matplotlib.figure import Figure


def steering_histogram(before_rad: np.ndarray, after_rad: np.ndarray, turn_rad: float) -> Figure:
    figure = Figure(figsize=(10, 3.2), layout="constrained")
    reach_rad = max(float(np.abs(before_rad).max(initial=0)), 2 * turn_rad, 0.01)
    edges_rad = np.linspace(-reach_rad, reach_rad, 62)
    panels = figure.subplots(1, 2, sharey=True)
    for axes, title, steering_rad in zip(
        panels, ("Before", "After"), (before_rad, after_rad), strict=True
    ):
        axes.stairs(np.histogram(steering_rad, edges_rad)[0], edges_rad, fill=True)
        for side in (-1, 1):
            axes.axvline(side * turn_rad, color="0.3", linestyle=":", linewidth=1)
        turns = np.count_nonzero(np.abs(steering_rad) > turn_rad) / max(len(steering_rad), 1)
        axes.set_title(f"{title} balancing: {len(steering_rad)} frames, {turns:.0%} turns")
        axes.set_xlabel("steering wheel (rad, left is positive)")
    panels[0].set_ylabel("frames")
    return figure

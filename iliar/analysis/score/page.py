"""The `report.html` of a score."""

from typing import Any

import numpy as np
import yaml
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from iliar.analysis.clip import Clip, Moment
from iliar.analysis.pages import data_uri, figure_uri, image_uri, render_page
from iliar.analysis.score.metrics import Trial, summary_rows
from iliar.analysis.score.verdict import Verdict
from iliar.camera.jpeg import BrokenImage
from iliar.sim.recorded_road import max_offset_m
from iliar.sim.recovery_trial import LOST_OFFSET
from iliar.vehicle.messages import State

MAX_TIME_POINTS = 3000
MAX_SCATTER_POINTS = 4000
MAX_PICTURED, MAX_LISTED = 12, 2000  # interventions
SECONDS_BEFORE = (2.0, 1.0, 0.0)
CLIP_S = 10.0


def score_page(
    trial: Trial, metrics: dict[str, Any], verdict: Verdict, config: dict[str, Any]
) -> str:
    interventions = np.flatnonzero(trial.steps["intervened"]).tolist()
    # Those on new frames matter most.
    pictured = sorted(interventions, key=lambda at: not trial.unseen[trial.steps["row"][at]])
    return render_page(
        "score.html",
        verdict=verdict,
        metrics=metrics,
        table=summary_rows(metrics),
        limit_m=max_offset_m(trial.roads[0].setup.vehicle) if trial.roads else None,
        lost_offset=LOST_OFFSET,
        over_time=figure_uri(_over_time(trial)),
        scatter=figure_uri(_against_driver(trial)),
        clip=_clip(trial),
        pictured=[(_told(trial, at), _before(trial, at)) for at in sorted(pictured[:MAX_PICTURED])],
        listed=[_told(trial, at) for at in interventions[:MAX_LISTED]],
        config=yaml.safe_dump(config, sort_keys=False),
    )


def _over_time(trial: Trial) -> Figure:
    figure = Figure(figsize=(10, 5 if trial.roads else 3), layout="constrained")
    panels = figure.subplots(1 + bool(trial.roads), sharex=True, squeeze=False)[:, 0]
    rows = np.flatnonzero(trial.chosen)
    stride = len(rows) // MAX_TIME_POINTS + 1
    time_s = np.arange(len(rows)) / trial.rate_hz

    def draw(axes: Axes, values: np.ndarray, **style: Any) -> None:
        values = values[rows].astype(float)
        values[1:][np.diff(rows) > 1] = np.nan  # so that no line joins two stretches
        axes.plot(time_s[::stride], values[::stride], **style)

    draw(panels[0], trial.label_rad, color="0.8", linewidth=0.7, label="driver")
    draw(panels[0], trial.smoothed_rad(), color="k", linewidth=1, label="driver, smoothed")
    draw(panels[0], trial.predicted_rad, color="C0", linewidth=1, label="network")
    panels[0].set_ylabel("steering (rad)")
    if trial.roads:
        offset_m, steps = np.full(len(trial.chosen), np.nan), trial.steps
        offset_m[steps["row"]] = steps["offset_m"]
        draw(panels[1], offset_m, color="C0", linewidth=1)
        if len(failed := steps[steps["intervened"]]):
            when_s = time_s[np.searchsorted(rows, failed["row"])]
            panels[1].plot(when_s, failed["offset_m"], "x", color="C3", label="intervention")
        limit_m = max_offset_m(trial.roads[0].setup.vehicle)
        panels[1].set(ylabel="offset in replay (m)", ylim=(-1.4 * limit_m, 1.4 * limit_m))
        panels[1].axhspan(-limit_m, limit_m, color="C2", alpha=0.08, linewidth=0)
    if (trained := ~trial.unseen[rows][::stride]).any():
        for axes in panels:
            axes.fill_between(
                time_s[::stride],
                0,
                1,
                where=trained,
                color="C1",
                alpha=0.15,
                linewidth=0,
                transform=axes.get_xaxis_transform(),
                label="trained on" if axes is panels[0] else None,
            )
    panels[-1].set_xlabel("seconds of the scored frames in a row")
    figure.legend(loc="outside upper center", ncols=5, frameon=False)
    return figure


def _against_driver(trial: Trial) -> Figure:
    figure = Figure(figsize=(5, 4), layout="constrained")
    axes, smoothed_rad = figure.subplots(), trial.smoothed_rad()
    for marked, colour in ((trial.chosen & ~trial.unseen, "C1"), (trial.unseen, "C0")):
        rows = np.flatnonzero(marked)[:: marked.sum() // MAX_SCATTER_POINTS + 1]
        axes.plot(smoothed_rad[rows], trial.predicted_rad[rows], ".", c=colour, ms=3, alpha=0.4)
    axes.axline((0, 0), slope=1, color="k", linewidth=0.8)
    axes.set(xlabel="driver, smoothed (rad)", ylabel="network (rad)")
    return figure


def _clip(trial: Trial) -> tuple[str, str] | None:
    """The replay around the sharpest turn, among new frames if there are any."""
    steps = trial.steps
    if not len(steps):
        return None
    sharpness = np.abs(trial.smoothed_rad()[steps["row"]]) + 1e6 * trial.unseen[steps["row"]]
    sharpest = steps[sharpness.argmax()]
    road, clip = trial.roads[sharpest["road"]], Clip(CLIP_S)
    first_s = min(road.time_s[sharpest["index"]] - CLIP_S / 2, road.time_s[-1] - CLIP_S)
    for step in steps[steps["road"] == sharpest["road"]]:
        time_s = road.time_s[step["index"]]
        if time_s >= first_s and clip.wants(time_s):
            clip.film.append(_moment(trial, step))
    try:
        return data_uri(clip.webp(), "webp"), _place(trial, sharpest["row"])
    except BrokenImage:
        return None


def _before(trial: Trial, at: int) -> list[tuple[str, str]]:
    last = trial.steps[at]
    road, pictures = trial.roads[last["road"]], []
    steps = trial.steps[: at + 1][trial.steps["road"][: at + 1] == last["road"]]
    # Nothing from before it was last put back.
    steps = steps[np.r_[0, np.flatnonzero(steps["intervened"][:-1]) + 1][-1] :]
    ago_s = road.time_s[last["index"]] - road.time_s[steps["index"]]
    for shown in np.unique([np.abs(ago_s - wanted_s).argmin() for wanted_s in SECONDS_BEFORE]):
        caption = f"{-ago_s[shown]:z.1f} s, offset {steps[shown]['offset_m']:+z.2f} m"
        try:
            pictures.append((image_uri(_moment(trial, steps[shown]).picture()), caption))
        except BrokenImage:
            continue
    return pictures


def _moment(trial: Trial, step: np.void) -> Moment:
    road, index, path_m = trial.roads[step["road"]], step["index"], step["path_m"].astype(float)
    return Moment(
        road.time_s[index],
        road.speed_mps[index],
        road.frames(index, State(*step["pose"])),
        tuple(road.cameras(index)),
        path_m[np.isfinite(path_m).all(axis=1)],
    )


def _told(trial: Trial, at: int) -> str:
    step = trial.steps[at]
    side = "left" if step["offset_m"] > 0 else "right"
    outcome = ", and would not have come back" if step["failed_recovery"] else ""
    return f"{_place(trial, step['row'])}: it strayed to the {side}{outcome}"


def _place(trial: Trial, row: int) -> str:
    recording, _, frames = trial.dataset.name(np.array([row])).rpartition(":")
    remark = "" if trial.unseen[row] else " (trained on)"
    return f"{recording}, frame {frames.partition('-')[0]}{remark}"

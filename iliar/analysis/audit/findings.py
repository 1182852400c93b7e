"""What is wrong with a dataset, each with its remedy."""

import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from iliar.recording.dataset import Dataset

CAMERAS = ("left", "centre", "right")
FEW_FRAMES = 5000
RECOVERY_CTE_M = 0.3
FEW_RECOVERIES_SHARE = 0.05
FEW_TURNS_SHARE = 0.1
ONE_SIDED_SHARE = 0.7
BLACK_LEVEL = 16
FROZEN_LEVEL = 1
STANDSTILL_MPS = 0.05
GAP_S = 0.5
SHORTEST_RUN = 10  # of frames, for a camera to count as frozen or a car as standing
NAMED_RANGES = 8
MIRROR = "augment.mirror_share=0.5 augment.mirror_any_line=true"


class Finding(NamedTuple):
    level: Literal["bad", "warn"]
    title: str
    detail: str
    remedy: str


@dataclass(frozen=True)
class Evidence:
    """The arrays after `survey` are rows of the dataset's table."""

    dataset: Dataset
    survey: np.ndarray
    kept: np.ndarray  # not excluded by the user
    repeated: np.ndarray
    copied: np.ndarray  # those of them that are not just the frame before
    off_line: np.ndarray
    train: np.ndarray
    balanced: np.ndarray
    validation: np.ndarray
    turn_rad: float
    max_damaged_share: float
    mirrors: bool
    warps: bool
    no_path_because: str  # empty if the frames have path labels

    def column(self, name: str) -> np.ndarray:
        return self.dataset.table[name].to_numpy()

    @property
    def steering_rad(self) -> np.ndarray:
        return self.column("steering_rad")[self.kept]

    @property
    def left_share(self) -> float:
        """Of the turns; NaN if there is none."""
        turns_rad = self.steering_rad[np.abs(self.steering_rad) > self.turn_rad]
        return float((turns_rad > 0).mean()) if len(turns_rad) else np.nan

    @property
    def recovery_cte_m(self) -> float:
        setup = next(filter(None, self.dataset.setups), None)
        return RECOVERY_CTE_M * (setup.vehicle.scale if setup else 1.0)

    @property
    def recovery_share(self) -> float:
        """Of the frames that have a CTE; NaN if none has."""
        cte_m = self.column("cte_m")[self.kept]
        cte_m = cte_m[np.isfinite(cte_m)]
        return float((np.abs(cte_m) > self.recovery_cte_m).mean()) if len(cte_m) else np.nan

    def runs(self, marked: np.ndarray, shortest: int = 1) -> list[np.ndarray]:
        """The unbroken runs of marked rows that the user has not excluded already."""
        runs = self.dataset.runs(self.kept[marked[self.kept]])
        return [run for run in runs if len(run) >= shortest]


def find(evidence: Evidence) -> list[Finding]:
    checks = (_damage, _cameras, _amount, _labels, _path, _recoveries, _standing, _gaps, _model)
    return [finding for check in checks for finding in check(evidence)]


def _exclude(evidence: Evidence, runs: list[np.ndarray]) -> str:
    longest = sorted(runs, key=len, reverse=True)[:NAMED_RANGES]
    names = ",".join(
        f'"{evidence.dataset.name(run)}"' for run in sorted(longest, key=lambda run: run[0])
    )
    rest = f" (the longest {NAMED_RANGES} of {len(runs)})" if len(runs) > NAMED_RANGES else ""
    return f"Leave them out with `{shlex.quote(f'data.exclude=[{names}]')}`{rest}."


def _damage(evidence: Evidence) -> Iterator[Finding]:
    dataset = evidence.dataset
    if dataset.damage:
        too_many = dataset.lost_count > evidence.max_damaged_share * dataset.frame_count
        yield Finding(
            "bad" if too_many else "warn",
            "Damaged frames",
            f"{dataset.lost_count} of {dataset.frame_count} frames cannot be read; they are listed "
            f"below. Training {'refuses this data' if too_many else 'leaves them out'}.",
            "Copy those chunks again, remove them, or raise `data.max_damaged_share`.",
        )


def _cameras(evidence: Evidence) -> Iterator[Finding]:
    standing = np.abs(evidence.column("speed_mps")) < STANDSTILL_MPS
    for index, camera in enumerate(CAMERAS):
        black = evidence.survey["brightest"][:, index] < BLACK_LEVEL
        frozen = (evidence.survey["change"][:, index] <= FROZEN_LEVEL) & ~black & ~standing
        for runs, fault, advice in (
            (evidence.runs(black), "black", "Check its lens cap, cable and exposure."),
            (evidence.runs(frozen, SHORTEST_RUN), "frozen", "Check its driver and its USB load."),
        ):
            if runs:
                detail = f"{sum(map(len, runs))} frames show nothing that explains their steering."
                remedy = f"{advice} {_exclude(evidence, runs)}"
                yield Finding("bad", f"The {camera} camera is {fault}", detail, remedy)


def _amount(evidence: Evidence) -> Iterator[Finding]:
    if len(evidence.train) < FEW_FRAMES:
        yield Finding(
            "warn" if len(evidence.balanced) > 1 and len(evidence.validation) > 1 else "bad",
            "Little data",
            f"{len(evidence.train)} frames are left to train on, which a network learns by heart.",
            f"Record at least {FEW_FRAMES}: five minutes of driving, on more than one road.",
        )
    if len(evidence.copied):
        first = evidence.dataset.name(evidence.dataset.runs(evidence.copied)[0])
        yield Finding(
            "warn",
            "Repeated frames",
            f"Training leaves out {len(evidence.copied)} exact copies; the first is {first}.",
            "Remove what was converted or copied twice. To collect more, give another `seed=`.",
        )
    if len(evidence.off_line):
        marked = np.isin(np.arange(len(evidence.survey)), evidence.off_line)
        yield Finding(
            "warn",
            "The car strayed far off line",
            f"Cleaning drops {len(evidence.off_line)} frames, but keeps the driving that led "
            f"there; the first is {evidence.dataset.name(evidence.runs(marked)[0])}.",
            "If that was bad driving, add the seconds before it to `data.exclude`.",
        )


def _labels(evidence: Evidence) -> Iterator[Finding]:
    steering_rad = evidence.steering_rad
    if len(steering_rad) == 0:
        return
    turn_share = (np.abs(steering_rad) > evidence.turn_rad).mean()
    if np.ptp(steering_rad) == 0:
        detail = f"It is {steering_rad[0]:g} in every frame, so there is nothing to learn."
        yield Finding("bad", "The steering never changes", detail, "Check what was recorded as it.")
    elif turn_share < FEW_TURNS_SHARE:
        yield Finding(
            "warn",
            "Few turns",
            f"Only {turn_share:.1%} of frames steer beyond {evidence.turn_rad:g} rad, so going "
            "straight is nearly always right.",
            "Record more corners or raise `data.oversample`. If the labels are road-wheel angles, "
            "record steering-wheel angles instead.",
        )
    # Taps add up to a smooth path, so they harm only a network that learns none.
    zero_share = (steering_rad == 0).mean()
    if evidence.no_path_because and np.ptp(steering_rad) and zero_share > 0.5:
        yield Finding(
            "warn",
            "The steering comes in taps",
            f"It is exactly zero in {zero_share:.0%} of frames, as from a keyboard, so like images "
            "have unlike labels.",
            "Drive with a stick or a mouse, or average the labels: `data.smoothing_frames=9`.",
        )
    if max(evidence.left_share, 1 - evidence.left_share) > ONE_SIDED_SHARE:
        yield Finding(
            "warn" if evidence.mirrors or evidence.warps else "bad",
            f"The turns are mostly to the {'left' if evidence.left_share > 0.5 else 'right'}",
            f"{evidence.left_share:.0%} go left and {1 - evidence.left_share:.0%} right"
            + (", which mirroring evens out." if evidence.mirrors else ", so the car may pull."),
            "Drive the other way round too"
            + ("." if evidence.mirrors else f", or if you kept to the middle, set `{MIRROR}`."),
        )


def _path(evidence: Evidence) -> Iterator[Finding]:
    cause, _, remedy = evidence.no_path_because.partition("; ")
    if remedy:
        detail = f"A network can learn only its steering, because {cause}."
        yield Finding("warn", "No path labels", detail, f"{remedy[0].upper()}{remedy[1:]}.")


def _recoveries(evidence: Evidence) -> Iterator[Finding]:
    if not evidence.warps and evidence.recovery_share < FEW_RECOVERIES_SHARE:
        yield Finding(
            "bad",
            "Few recoveries",
            f"In only {evidence.recovery_share:.1%} of frames is the car over "
            f"{evidence.recovery_cte_m:.2g} m off line, so a network never sees how to come back.",
            "Collect with `noise=correlated`, or run `iliar dagger`.",
        )


def _standing(evidence: Evidence) -> Iterator[Finding]:
    standing = np.abs(evidence.column("speed_mps")) < STANDSTILL_MPS
    # A speed that is always zero was never measured.
    if not standing.all() and (runs := evidence.runs(standing, SHORTEST_RUN)):
        detail = (
            f"In {sum(map(len, runs))} frames it does not move, and the steering means nothing."
        )
        yield Finding("warn", "The car stands still", detail, _exclude(evidence, runs))


def _gaps(evidence: Evidence) -> Iterator[Finding]:
    steps_s = np.diff(evidence.column("time_s"))
    steps_s[np.diff(evidence.column("recording")) != 0] = np.nan
    known_s = steps_s[np.isfinite(steps_s)]
    if len(known_s) == 0:
        return
    limit_s = max(GAP_S, 5 * float(np.median(known_s)))
    if len(gaps := np.flatnonzero((steps_s > limit_s) | (steps_s < 0))):
        worst = gaps[np.abs(steps_s[gaps]).argmax()]
        yield Finding(
            "warn",
            "Gaps in time",
            f"Time jumps {len(gaps)} times, by up to {steps_s[worst]:.1f} s, at "
            f"{evidence.dataset.name(np.array([worst, worst + 1]))}.",
            "Pauses are harmless. If nobody paused, frames were dropped: lower the image size or "
            "rate, or record to a faster disk.",
        )


def _model(evidence: Evidence) -> Iterator[Finding]:
    predicted_rad = evidence.survey["predicted_rad"][evidence.kept]
    known = np.isfinite(predicted_rad)
    if known.sum() < 2:
        return
    label_rad = evidence.steering_rad[known]
    if ((predicted_rad[known] - label_rad) ** 2).mean() > 0.8 * label_rad.var():
        yield Finding(
            "bad",
            "The model does not fit this data",
            "It is little or no closer to the labels than their mean is.",
            "Train it on this data. If it was, see whether its worst frames below are mislabelled.",
        )

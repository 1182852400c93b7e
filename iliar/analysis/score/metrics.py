"""The numbers in `score`'s `metrics.json`."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.ndimage import uniform_filter1d

from iliar.analysis.scores import INTERVENTION_S
from iliar.recording.dataset import Dataset
from iliar.recording.sidecar import LINE_POINTS
from iliar.sim.recorded_road import RecordedRoad

SMOOTHING_S = 0.5
REPLAY_STEP = np.dtype(
    [
        ("road", np.int32),  # which of the recorded roads
        ("index", np.int32),  # of the frame on that road
        ("row", np.int64),  # of the dataset's table
        ("duration_s", np.float32),  # since the step before
        ("pose", np.float64, 3),
        ("offset_m", np.float32),
        ("intervened", bool),
        ("failed_recovery", bool),  # without this intervention, the car would have strayed far
        ("handing_over", bool),  # the recorded driver still steers
        ("blind", bool),  # the autopilot would have braked, because it could not see the road
        ("path_m", np.float16, (LINE_POINTS, 2)),  # in the car's frame, padded with NaN
    ]
)
# Key, heading and format of the scores that people see.
SHOWN = (
    ("frames", "frames", "d"),
    ("steering_rmse_rad", "steering RMSE (rad)", ".3f"),
    ("constant_rmse_rad", "the best constant's (rad)", ".3f"),
    ("turn_gain", "turn gain", ".2f"),
    ("elapsed_s", "replayed (s)", ".0f"),
    ("interventions", "interventions", "d"),
    ("failed_recoveries", "of these, failed recoveries", "d"),
    ("autonomy", "autonomy (%)", ".1f"),
    ("offset_rms_m", "offset RMS (m)", ".3f"),
)


@dataclass(frozen=True)
class Trial:
    """A network tried on a recording. Arrays have an entry for each row of the dataset."""

    dataset: Dataset
    rate_hz: float
    chosen: np.ndarray  # a mask
    trained: np.ndarray | None  # a mask; None if the model does not say
    label_rad: np.ndarray
    predicted_rad: np.ndarray  # NaN where there is none
    roads: list[RecordedRoad]
    steps: np.ndarray  # of REPLAY_STEP, for all the roads in a row

    @property
    def unseen(self) -> np.ndarray:
        return self.chosen if self.trained is None else self.chosen & ~self.trained

    def smoothed_rad(self) -> np.ndarray:
        """The label without the taps of a keyboard."""
        smoothed_rad, window = self.label_rad.copy(), round(SMOOTHING_S * self.rate_hz) | 1
        for run in self.dataset.runs(np.arange(len(smoothed_rad))):
            smoothed_rad[run] = uniform_filter1d(self.label_rad[run], window, mode="nearest")
        return smoothed_rad


def trial_metrics(trial: Trial) -> dict[str, Any]:
    """Over all chosen frames, and under `unseen` over those that the model was not trained on."""
    smoothed_rad = trial.smoothed_rad()

    def scores(rows: np.ndarray) -> dict[str, Any]:
        known = rows & np.isfinite(trial.predicted_rad)
        steering = _steering(
            *(a[known] for a in (trial.predicted_rad, trial.label_rad, smoothed_rad))
        )
        return {
            "frames": int(known.sum()),
            **steering,
            **_replay(trial.steps[rows[trial.steps["row"]]]),
        }

    trained_share = None if trial.trained is None else float(trial.trained[trial.chosen].mean())
    return scores(trial.chosen) | {"trained_share": trained_share, "unseen": scores(trial.unseen)}


def summary_rows(metrics: dict[str, Any]) -> list[list[str]]:
    columns = {"all frames": metrics}
    if metrics["trained_share"]:
        columns["not trained on"] = metrics["unseen"]
    return [["", *columns]] + [
        [name, *("-" if c[key] is None else format(c[key], style) for c in columns.values())]
        for key, name, style in SHOWN
    ]


def _steering(
    predicted_rad: np.ndarray, label_rad: np.ndarray, smoothed_rad: np.ndarray
) -> dict[str, float | None]:
    turns_rad = _centred(smoothed_rad)
    has_turns = len(label_rad) > 1 and np.ptp(smoothed_rad) > 1e-9
    return {
        "steering_rmse_rad": _rms(predicted_rad - label_rad),
        "constant_rmse_rad": _rms(_centred(label_rad)),
        "smoothed_rmse_rad": _rms(predicted_rad - smoothed_rad),
        "smoothed_constant_rmse_rad": _rms(turns_rad),
        "turn_gain": float(turns_rad @ predicted_rad / (turns_rad @ turns_rad))
        if has_turns
        else None,
    }


def _replay(steps: np.ndarray) -> dict[str, Any]:
    elapsed_s, count = float(steps["duration_s"].sum(dtype=float)), int(steps["intervened"].sum())
    own = steps[~steps["handing_over"]]
    scores = {
        "interventions": count,
        "failed_recoveries": int(steps["failed_recovery"].sum()),
        "autonomy": 100 * (1 - INTERVENTION_S * count / max(elapsed_s, 1e-9)),
        "offset_rms_m": _rms(own["offset_m"]),
        "blind_share": float(steps["blind"].sum() / max(len(steps), 1)),
    }
    return (scores if len(own) else dict.fromkeys(scores)) | {"elapsed_s": elapsed_s}


def _centred(values: np.ndarray) -> np.ndarray:
    return values - values.mean() if len(values) else values


def _rms(values: np.ndarray) -> float | None:
    return float(np.sqrt(np.mean(np.square(values, dtype=float)))) if len(values) else None

"""What the pictures' motion says of the camera's pitch and of the recorded steering."""

import math
from typing import NamedTuple

import numpy as np

from iliar.analysis.audit.motion import Tracks, fit_motion, follow_corners, lowest
from iliar.car_setup import CarSetup
from iliar.recording import hindsight
from iliar.recording.dataset import Dataset
from iliar.recording.geometry import read_geometry

MAX_PAIRS, MIN_PAIRS = 400, 50
MAX_FRAMES = 30_000  # among which pairs are drawn
GROUPS = 5  # of pairs, whose separate answers give the uncertainty
MIN_WHEELBASES_PER_S = 0.5
STAND_IN_WHEELBASES_PER_S = 4.0  # where no speed was recorded
LAGS_S = np.linspace(-1.0, 1.0, 81)
MIN_CORRELATION = 0.7
MIN_TURNING_RADPS = 0.1
HUBER_STEPS = 4


class Estimate(NamedTuple):
    value: float
    error: float  # a standard error

    @classmethod
    def of(cls, value: float, by_group: np.ndarray) -> "Estimate":
        return cls(float(value), float(np.std(by_group, ddof=1)) / math.sqrt(len(by_group)))

    def differs(self, expected: float, tolerance: float) -> bool:
        return abs(self.value - expected) > max(tolerance, 3 * self.error)


class Calibration(NamedTuple):
    setup: CarSetup  # as the data has it
    has_speed: bool
    pitch_down_deg: Estimate
    correlation: float  # of the two rates below
    gain: Estimate  # how far the pictures turn, for each radian that the steering gives
    offset_rad: Estimate  # what the steering reads when the car goes straight
    latency_s: Estimate  # from a label to its effect in the pictures
    # For each pair of frames.
    seen_radps: np.ndarray
    steered_radps: np.ndarray  # after the estimated latency

    @property
    def turns(self) -> bool:
        """Whether the pictures turn enough to compare with the steering."""
        return bool(np.ptp(np.percentile(self.seen_radps, [5, 95])) > MIN_TURNING_RADPS)

    @property
    def follows_steering(self) -> bool:
        """If not, the gain, the offset and the latency mean nothing."""
        return abs(self.correlation) >= MIN_CORRELATION


class _Reckoned(NamedTuple):
    """Runs of frames in a row, with time between them."""

    rows: np.ndarray
    time_s: np.ndarray
    speed_mps: np.ndarray
    heading_rad: np.ndarray  # that the steering gives


def calibrate(dataset: Dataset, kept: np.ndarray, setup: CarSetup) -> Calibration | None:
    """From the rows of the mask `kept`. None if too few of them show the car moving."""
    geometry = read_geometry(dataset)
    has_speed = bool((dataset.table.speed_mps[kept] > 0).any())
    reckoned = _reckoned(dataset, kept & ~geometry.pushed, has_speed)
    rows, time_s, speed_mps, _ = reckoned
    moving = kept[rows] & (speed_mps > MIN_WHEELBASES_PER_S * setup.vehicle.wheelbase_m)
    firsts = np.flatnonzero(moving[:-1] & (np.diff(time_s) < 1.5 / setup.rate_hz))
    followed = {
        first: tracks
        for first in firsts[:: len(firsts) // MAX_PAIRS + 1]
        if (tracks := follow_corners(*(dataset.frames(row).centre for row in rows[first:][:2])))
    }
    if len(followed) < MIN_PAIRS:
        return None

    firsts = np.array(list(followed))
    befores, afters, widths_px = zip(*followed.values(), strict=True)
    tracks = Tracks(np.concatenate(befores), np.concatenate(afters), widths_px[0])
    spans_s = time_s[np.c_[firsts, firsts + 1]]
    steps_s = np.diff(spans_s)[:, 0]
    believed_deg = geometry.mounts[rows[firsts], 1]
    centre = next(camera for camera in setup.camera.cameras if camera.name == "centre")
    centre = centre._replace(pitch_down_rad=np.radians(believed_deg))
    # Each group has short spells from the whole drive, and so all its kinds of road.
    spell = np.arange(len(firsts)) * GROUPS**2 // len(firsts)
    groups = [np.flatnonzero(spell % GROUPS == group) for group in range(GROUPS)]
    motion = fit_motion(tracks, centre, speed_mps[firsts] * steps_s, groups)
    pitches_deg = setup.camera.pitch_down_deg + np.degrees(motion.pitch_errors_rad)

    def steered_radps(lag_s: float) -> np.ndarray:
        return np.diff(np.interp(spans_s - lag_s, time_s, reckoned.heading_rad))[:, 0] / steps_s

    seen_radps, by_lag = motion.turns_rad / steps_s, [steered_radps(lag_s) for lag_s in LAGS_S]
    # The turn that one radian of steering gives, to tell an offset.
    unit_radps = speed_mps[firsts] / (setup.vehicle.wheelbase_m * setup.vehicle.steering_ratio)

    def fit(pairs: np.ndarray) -> tuple[float, float, float, float]:
        seen, unit = seen_radps[pairs], unit_radps[pairs]
        misfits = [_robust_fit(np.c_[each[pairs], unit], seen)[1] for each in by_lag]
        lag_s = lowest(LAGS_S, np.array(misfits))
        steered = steered_radps(lag_s)[pairs]
        (gain, bias), _, weights = _robust_fit(np.c_[steered, unit], seen)
        (a, shared), (_, b) = np.cov(steered, seen, aweights=weights)
        return gain, -bias / (gain or math.inf), lag_s, shared / math.sqrt(a * b + 1e-30)

    gain, offset_rad, lag_s, correlation = fit(np.arange(len(firsts)))
    gains, offsets_rad, lags_s, _ = np.array([fit(group) for group in groups]).T
    return Calibration(
        setup,
        has_speed,
        Estimate.of(float(np.median(pitches_deg)), pitches_deg),
        correlation,
        Estimate.of(gain, gains),
        Estimate.of(offset_rad, offsets_rad),
        Estimate.of(setup.vehicle.latency_s + lag_s, lags_s),
        seen_radps,
        steered_radps(lag_s),
    )


def _reckoned(dataset: Dataset, steered: np.ndarray, has_speed: bool) -> _Reckoned:
    parts, end_s, left = [_Reckoned(np.zeros(0, int), *np.zeros((3, 0)))], 0.0, MAX_FRAMES
    table = dataset.table
    for rows, time_s, setup in hindsight.unbroken_runs(dataset):
        if left < 2 or not steered[rows].any():
            continue
        rows, time_s = rows[:left], time_s[:left] - time_s[0] + end_s + 2 * np.ptp(LAGS_S)
        speed_mps = np.nan_to_num(table.speed_mps.to_numpy()[rows]).clip(0)
        if not has_speed:
            speed_mps[:] = STAND_IN_WHEELBASES_PER_S * setup.vehicle.wheelbase_m
        poses = hindsight.reckon(setup, time_s, speed_mps, table.steering_rad.to_numpy()[rows])
        heading_rad = poses[:, 2] + parts[-1].heading_rad[-1:].sum()
        parts.append(_Reckoned(rows, time_s, speed_mps, heading_rad))
        end_s, left = time_s[-1], left - len(rows)
    return _Reckoned(*map(np.concatenate, zip(*parts, strict=True)))


def _robust_fit(columns: np.ndarray, wanted: np.ndarray) -> tuple[np.ndarray, float, np.ndarray]:
    """Huber's regression: the factors, the mean size of the misses, and each point's weight."""
    weights = np.ones(len(wanted))
    for _ in range(HUBER_STEPS):
        roots = np.sqrt(weights)
        factors = np.linalg.lstsq(columns * roots[:, None], wanted * roots, rcond=None)[0]
        misses = np.abs(wanted - columns @ factors)
        limit = 2 * float(np.median(misses)) + 1e-12
        weights = limit / np.maximum(misses, limit)
    return factors, float(misses.mean()), weights

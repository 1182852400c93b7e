"""The path that a recorded car drove, from its odometry or else from its speed and steering."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d, median_filter

from iliar.car_setup import CarSetup
from iliar.recording.dataset import Dataset
from iliar.recording.sidecar import LINE_POINTS
from iliar.vehicle.actuators import Actuators
from iliar.vehicle.car import Car
from iliar.vehicle.messages import Command, State
from iliar.vehicle.parameters import Vehicle

# Nothing is known of what the car did in a longer gap between two frames.
MAX_GAP_S, MAX_GAP_FRAMES = 0.5, 3
# Stamps whose usual step is further than this from the frame rate's are not capture times.
MAX_RATE_FACTOR = 3.0
STANDSTILL_WHEELBASES_PER_S = 0.04
# Odometry that covers less than this share of the distance that the speed gives is not connected.
MIN_ODOMETRY_SHARE = 0.3
MAX_TURN_PER_FRAME_RAD = 1.5
SETTLING_S = 1.0
STEADYING_S = 0.25  # a standard deviation
UNLIMITED = 1e6


class DrivenRun(NamedTuple):
    """Frames between which the car's motion is known. It stands or goes forward."""

    rows: np.ndarray  # of the dataset's table
    time_s: np.ndarray
    speed_mps: np.ndarray
    poses: np.ndarray  # (N, 3): x_m, y_m and an unwrapped heading_rad
    setup: CarSetup


def driven_runs(dataset: Dataset, odometry: np.ndarray, pushed: np.ndarray) -> Iterator[DrivenRun]:
    """
    Args:
        odometry: A pose for each row, or NaN.
        pushed: Whether each row's car was moved by something else than its recorded steering.
    """
    table = dataset.table
    speed_mps, steering_rad = table.speed_mps.to_numpy(), table.steering_rad.to_numpy()
    for rows, time_s, setup in unbroken_runs(dataset):
        wheelbase_m = setup.vehicle.wheelbase_m
        measured = _has_odometry(odometry[rows], time_s, speed_mps[rows])
        if measured:
            poses = odometry[rows]
            known = np.isfinite(poses).all(axis=1)
            speeds_mps = _filled_speed_mps(poses, time_s, speed_mps[rows])
            jumps = _jumps(poses, time_s, speeds_mps, wheelbase_m)
        else:
            speeds_mps = speed_mps[rows]
            known, jumps = np.isfinite(speeds_mps) & ~pushed[rows], np.zeros(len(rows) - 1, bool)
        known &= speeds_mps > -STANDSTILL_WHEELBASES_PER_S * wheelbase_m
        for part in _parts(known, jumps):
            times_s, forward_mps = time_s[part], speeds_mps[part].clip(0)
            if measured:
                track = np.c_[poses[part, :2], np.unwrap(poses[part, 2])]
            else:
                track = reckon(setup, times_s, forward_mps, steering_rad[rows[part]])
            yield DrivenRun(rows[part], times_s, forward_mps, track, setup)


def unbroken_runs(dataset: Dataset) -> Iterator[tuple[np.ndarray, np.ndarray, CarSetup]]:
    """The rows, capture times and car of each run of frames that has no long gap in it."""
    table = dataset.table
    numbers: dict[CarSetup | None, int] = {}
    cars = np.array([numbers.setdefault(setup, len(numbers)) for setup in dataset.setups])
    chunk, stamps_s, frame = (table[name].to_numpy() for name in ("chunk", "time_s", "frame"))
    changes = (np.diff(table.recording.to_numpy()) != 0) | (np.diff(cars[chunk]) != 0)
    for rows in _parts(np.ones(len(table), bool), changes):
        if (setup := dataset.setups[chunk[rows[0]]]) is not None:
            time_s = _capture_times_s(stamps_s[rows], frame[rows], setup.rate_hz)
            steps_s = np.diff(time_s)
            gaps = (steps_s <= 0) | (steps_s > max(MAX_GAP_S, MAX_GAP_FRAMES / setup.rate_hz))
            for part in _parts(np.ones(len(rows), bool), gaps):
                yield rows[part], time_s[part], setup


def at_recorded_speed(setup: CarSetup) -> Vehicle:
    """The car as a model whose speed is given to it, so that only its steering matters."""
    changes = {"rolling_torque_nm": 0.0, "air_drag_kg_per_m": 0.0, "watchdog_s": UNLIMITED}
    if setup.is_assumed("vehicle.friction"):
        # The real car took these corners, so a guess at its grip must not make the model slide.
        changes["friction"] = UNLIMITED
    return setup.vehicle.model_copy(update=changes)


def reckon(
    setup: CarSetup, time_s: np.ndarray, speed_mps: np.ndarray, steering_rad: np.ndarray
) -> np.ndarray:
    """(N, 3) poses from the origin, with the car's delay, steering rate and tyre slip."""
    vehicle = at_recorded_speed(setup)
    car = Car(vehicle, State(speed_mps=float(speed_mps[0])))
    # What was sent before the first frame is unknown; most likely it was much the same.
    car.step(Command(float(steering_rad[0])), vehicle.latency_s + SETTLING_S)
    car.state = car.state._replace(x_m=0.0, y_m=0.0, heading_rad=0.0)
    poses = np.zeros((len(time_s), 3))
    steps = np.c_[np.diff(time_s), (speed_mps[1:] + speed_mps[:-1]) / 2, steering_rad[:-1]]
    for index, (duration_s, mean_mps, sent_rad) in enumerate(steps.tolist(), start=1):
        car.state = car.state._replace(speed_mps=mean_mps)
        car.step(Command(sent_rad), duration_s)
        poses[index] = car.state[:3]
    return poses


def steady_steering_rad(vehicle: Vehicle, time_s: np.ndarray, sent_rad: np.ndarray) -> np.ndarray:
    """Steering without taps or tremor, that would have driven the same line."""
    # The wheel follows a tap only part of the way, so the mean of the taps would be too much.
    wheel = Actuators(vehicle.model_copy(update={"latency_s": 0.0}), Command(sent_rad[0]))
    step_s, reached_rad = float(np.median(np.diff(time_s))), []
    for now_s, value_rad in zip(time_s.tolist(), sent_rad.tolist(), strict=True):
        wheel.send(Command(value_rad), now_s)
        reached_rad.append(wheel.advance(now_s, step_s).steering_rad)
    return gaussian_filter1d(reached_rad, STEADYING_S / step_s, mode="nearest")


def distances_m(poses: np.ndarray) -> np.ndarray:
    """How far the car has come at each pose. The jitter of a car at rest adds nothing."""
    steps_m = np.diff(poses[:, 0] + 1j * poses[:, 1])
    forward = (steps_m * np.exp(-0.5j * (poses[1:, 2] + poses[:-1, 2]))).real
    # The full length of a step that goes mostly forward, so that sideslip counts too.
    lengths_m = np.where(forward > math.sqrt(0.9) * np.abs(steps_m), np.abs(steps_m), forward)
    return np.maximum.accumulate(np.r_[0.0, lengths_m.cumsum()])


def lines_ahead_m(poses: np.ndarray, wheelbase_m: float) -> np.ndarray:
    """(N, LINE_POINTS, 2), as in a sidecar: where the car went from each pose. NaN past the end."""
    places_m, along_m = poses[:, 0] + 1j * poses[:, 1], distances_m(poses)
    reached_m, first = np.unique(along_m, return_index=True)
    wanted_m = along_m[:, None] + wheelbase_m * np.arange(LINE_POINTS)
    points_m = np.interp(wanted_m, reached_m, places_m[first], right=complex(math.nan, math.nan))
    lines_m = (points_m - places_m[:, None]) * np.exp(-1j * poses[:, 2:])
    return lines_m.view(float).reshape(-1, LINE_POINTS, 2)


def _parts(kept: np.ndarray, cuts: np.ndarray) -> list[np.ndarray]:
    """The runs of two or more kept places. `cuts[i]` separates place i from the next."""
    ends = np.flatnonzero(cuts | ~kept[1:] | ~kept[:-1]) + 1
    return [part for part in np.split(np.arange(len(kept)), ends) if len(part) > 1]


def _capture_times_s(stamps_s: np.ndarray, frame: np.ndarray, rate_hz: float) -> np.ndarray:
    steps_s = np.diff(stamps_s)
    if not np.isfinite(stamps_s).all():
        return frame / rate_hz
    if 1 / MAX_RATE_FACTOR < np.median(steps_s) * rate_hz < MAX_RATE_FACTOR:
        # Frames that arrived together share a stamp, so each takes a share of the time to the next.
        fresh = np.flatnonzero(np.r_[True, steps_s != 0])
        return np.interp(frame, frame[fresh], stamps_s[fresh])
    # They tell when the frames were copied, or are rounded to seconds; a pause may still show.
    pauses_s = np.where(
        np.abs(steps_s) > max(1.5, MAX_RATE_FACTOR * np.median(steps_s)), steps_s, 0
    )
    return frame / rate_hz + np.r_[0.0, np.abs(pauses_s).cumsum()]


def _has_odometry(poses: np.ndarray, time_s: np.ndarray, speed_mps: np.ndarray) -> bool:
    covered_m = np.nansum(np.hypot(*np.diff(poses[:, :2], axis=0).T))
    return bool(covered_m > MIN_ODOMETRY_SHARE * np.nansum(np.abs(speed_mps[1:]) * np.diff(time_s)))


def _filled_speed_mps(poses: np.ndarray, time_s: np.ndarray, speed_mps: np.ndarray) -> np.ndarray:
    """Where no speed was recorded, the odometry's, without its jumps."""
    moves_m = np.diff(poses[:, 0] + 1j * poses[:, 1]) * np.exp(-1j * poses[1:, 2])
    steps_mps = median_filter(np.nan_to_num(moves_m.real) / np.diff(time_s), 5, mode="mirror")
    return np.where(np.isfinite(speed_mps), speed_mps, np.r_[steps_mps, steps_mps[-1]])


def _jumps(
    poses: np.ndarray, time_s: np.ndarray, speed_mps: np.ndarray, wheelbase_m: float
) -> np.ndarray:
    """Steps that no car can drive: it was put somewhere else, or its position fix was."""
    moves_m = np.diff(poses[:, 0] + 1j * poses[:, 1]) * np.exp(-1j * poses[1:, 2])
    expected_m = speed_mps[1:] * np.diff(time_s)
    turns_rad = np.abs(np.angle(np.exp(1j * np.diff(poses[:, 2]))))
    strays = np.abs(moves_m - expected_m) > wheelbase_m / 4 + np.abs(expected_m)
    return strays | (turns_rad > MAX_TURN_PER_FRAME_RAD)

"""The delay from a steering command to the car's turning, found by fitting one to a drive.

The model is yaw rate = gain × speed × curvature asked for, after a dead time and a first-order
lag. Every pair of those two is tried. The gain, a steering trim and a gyro bias are fitted too,
so the vehicle's figures need only be roughly right.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import fft
from scipy.ndimage import maximum_filter1d

from iliar.analysis.drive_log import DriveLog
from iliar.component import Component
from iliar.control.policy import Policy
from iliar.vehicle.parameters import GRAVITY_MPS2, Vehicle

TICK_S = 0.01
MAX_DELAY_S = 1.5
DELAYS_S = np.arange(round(MAX_DELAY_S / TICK_S) + 1) * TICK_S
LAGS_S = np.r_[np.arange(0, 0.12, 0.01), np.arange(0.12, 0.3, 0.02), np.arange(0.3, 0.81, 0.05)]
LAG_LENGTHS = 20  # time constants, after which a lag has forgotten its input
MAX_DURATION_S = 600.0  # of each drive; more adds nothing
MIN_SAMPLES = 40
# Tyres answer later near their limit, so stretches that use more grip than this count for less.
GRIP_SHARE = 0.3
GRIP_STRETCH_S = 2.0
MIN_EXPLAINED = 0.7
MAX_SPREAD_S = 0.3
LOOSE_SPREAD_S = 0.125
# Delays stay plausible until their misfit is this many variances worse than the best one's.
PLAUSIBLE_VARIANCES = 4.0
TOLERANCE_S = 0.05


class Response(NamedTuple):
    """Commands and what the car did, each at its own rising times on one clock."""

    command_time_s: np.ndarray
    steering_rad: np.ndarray
    time_s: np.ndarray
    speed_mps: np.ndarray
    yaw_rate_radps: np.ndarray  # NaN leaves a sample out

    @classmethod
    def of(cls, drive: DriveLog) -> "Response":
        time_s = drive["time_s"]
        # Putting the car back on the road drops the commands in flight.
        put_back_s = np.maximum.accumulate(np.where(drive["departed"] > 0, time_s, -np.inf))
        yaw_radps = np.where(time_s - put_back_s > MAX_DELAY_S, drive["yaw_rate_radps"], np.nan)
        return cls(time_s, drive["steering_rad"], time_s, drive["speed_mps"], yaw_radps)


class Latency(NamedTuple):
    delay_s: float
    lowest_s: float
    highest_s: float
    lag_s: float  # the time constant of the steering and tyres, after the delay
    explained: float  # share of the yaw rate's variance
    configured_s: float
    configured_is_wrong: bool
    remedy: str = ""  # for a simulated drive; see `with_remedy`


def estimate_latency(
    responses: Sequence[Response], vehicle: Vehicle, configured_s: float
) -> Latency | None:
    """None if the car did not steer enough, or its turning does not follow the commands."""
    fits = [fit for response in responses if (fit := _fit(response, vehicle)) is not None]
    if not fits:
        return None
    misfit = np.sum([fit.misfit for fit in fits], axis=0)
    lag, delay = np.unravel_index(misfit.argmin(), misfit.shape)
    explained = 1 - misfit.min() / sum(fit.variation for fit in fits)
    slack = PLAUSIBLE_VARIANCES / sum(fit.independent_samples for fit in fits)
    plausible_s = DELAYS_S[misfit.min(axis=0) <= misfit.min() * (1 + slack)]
    low_s, high_s = plausible_s[[0, -1]].round(2).tolist()
    if explained < MIN_EXPLAINED or high_s - low_s > MAX_SPREAD_S or high_s >= MAX_DELAY_S:
        return None
    wrong = not low_s - TOLERANCE_S - 1e-9 <= configured_s <= high_s + TOLERANCE_S + 1e-9
    delay_s, lag_s = round(float(DELAYS_S[delay]), 2), round(float(LAGS_S[lag]), 2)
    return Latency(delay_s, low_s, high_s, lag_s, float(explained), configured_s, wrong)


def verdict(latency: Latency | None) -> str:
    if latency is None:
        return (
            f"This drive shows no delay between 0 and {MAX_DELAY_S:g} s clearly; drive for longer, "
            "through bends or a slalom, within the tyres' grip."
        )
    measured = (
        f"The car answers its steering after {latency.delay_s:.2f} s ({latency.lowest_s:.2f} to "
        f"{latency.highest_s:.2f}), then with a time constant of {latency.lag_s:.2f} s."
    )
    if latency.highest_s - latency.lowest_s > LOOSE_SPREAD_S:
        measured += " Sharper steering, as in a slalom, would narrow that."
    if not latency.configured_is_wrong:
        return f"{measured} It agrees with the configured {latency.configured_s:g} s."
    remedy = latency.remedy or (
        f"set vehicle.latency_s={latency.delay_s:.2f}, "
        "which controller.latency_s follows unless set"
    )
    return f"{measured} The configured {latency.configured_s:g} s is wrong; {remedy}."


def with_remedy(
    latency: Latency | None, controller: Component, cruise_mps: float, position_delay_s: float
) -> Latency | None:
    """What helps in a simulator, where a larger `vehicle.latency_s` would slow the car again."""
    if latency is None or not latency.configured_is_wrong:
        return latency
    model_path = controller.factory.uses_cameras and controller.arguments.get("model_path")
    follows_path = controller.arguments.get("follow_path")
    if model_path and not (follows_path and Policy(model_path).predicts_path):
        # At this speed the car covers the same distance during the delay.
        slower_mps = cruise_mps * latency.configured_s / max(latency.delay_s, TICK_S)
        remedy = "a network that only steers cannot compensate, so "
        if 0 < slower_mps < cruise_mps:
            remedy += f"set driving.cruise_mps={slower_mps:.2g}, or "
        remedy += f"train it on laps collected with a delay of {latency.delay_s:.2f} s"
    elif "latency_s" in controller.arguments:
        total_s = latency.delay_s + (0 if model_path else position_delay_s)
        remedy = f"set controller.latency_s={total_s:.2f}"
    else:
        remedy = "this controller cannot compensate, but pure_pursuit, stanley and mpc can"
    return latency._replace(remedy=remedy)


class _Fit(NamedTuple):
    misfit: np.ndarray  # (lags, delays) sums of squares
    variation: float
    independent_samples: float


def _fit(response: Response, vehicle: Vehicle) -> _Fit | None:
    start_s = response.command_time_s[0]
    end_s = min(response.command_time_s[-1], start_s + MAX_DURATION_S)
    time_s, speed_mps, yaw_radps = response[2:]
    usable = np.abs(yaw_radps) < 0.99 * (vehicle.max_yaw_rate_radps or math.inf)
    usable &= (time_s >= start_s + MAX_DELAY_S + TICK_S) & (time_s <= end_s)
    if usable.sum() < MIN_SAMPLES:
        return None
    ticks = np.rint((time_s[usable] - start_s) / TICK_S).astype(int)
    speed_mps, yaw_radps = speed_mps[usable], yaw_radps[usable]
    asked_rad = _asked_rad(response, vehicle, ticks[-1] + 1)
    grip_used = np.zeros(len(asked_rad))
    grip_used[ticks] = np.abs(speed_mps * yaw_radps) / (vehicle.friction * GRAVITY_MPS2)
    grip_used = maximum_filter1d(grip_used, round(GRIP_STRETCH_S / TICK_S))[ticks]
    weight = 1 / (1 + (grip_used / GRIP_SHARE) ** 8)
    speed_mps, yaw_radps = weight * speed_mps, weight * yaw_radps

    # Take out what a bias and a trim explain: an orthonormal basis of 1 and the speed.
    nuisance = np.linalg.qr(np.c_[weight, speed_mps])[0]
    turning = yaw_radps - nuisance @ (nuisance.T @ yaw_radps)
    variation = float(turning @ turning)
    if variation < 1e-8 * len(ticks) or np.ptp(asked_rad) < 1e-6:
        return None

    def at_each_delay(weights: np.ndarray, signal: np.ndarray) -> np.ndarray:
        """Σ weight × the signal that much earlier."""
        on_ticks = np.bincount(ticks, weights)[len(DELAYS_S) - 1 :]
        return _convolved(signal, on_ticks[::-1])[len(on_ticks) - 1 : len(signal)][::-1]

    misfit = np.empty((len(LAGS_S), len(DELAYS_S)))
    for row, lag_s in enumerate(LAGS_S):
        lagged = _curvature_per_m(asked_rad, lag_s, vehicle)
        power = at_each_delay(speed_mps**2, lagged**2)
        power -= sum(at_each_delay(speed_mps * column, lagged) ** 2 for column in nuisance.T)
        fitted = at_each_delay(speed_mps * turning, lagged) ** 2 / np.maximum(power, 1e-12)
        misfit[row] = np.maximum(variation - fitted, 1e-9 * variation)

    # Neighbouring errors are alike, so there are fewer independent ones than samples.
    lag, delay = np.unravel_index(misfit.argmin(), misfit.shape)
    best_per_m = _curvature_per_m(asked_rad, LAGS_S[lag], vehicle)[ticks - delay]
    terms = np.c_[speed_mps * best_per_m, nuisance]
    errors = turning - terms @ np.linalg.lstsq(terms, turning, rcond=None)[0]
    likeness = max(errors[1:] @ errors[:-1] / max(errors @ errors, 1e-30), 0.0)
    return _Fit(misfit, variation, max(len(ticks) * (1 - likeness) / (1 + likeness), 1.0))


def _asked_rad(response: Response, vehicle: Vehicle, count: int) -> np.ndarray:
    """For each tick, the command held, less what the steering's top rate puts out of reach."""
    since_s = response.command_time_s - response.command_time_s[0]
    held = np.searchsorted(since_s, (np.arange(count) - 0.5) * TICK_S).clip(1) - 1
    lock_rad, share = vehicle.max_steering_rad, vehicle.steering_share(TICK_S)
    reach_rad = vehicle.max_steering_rate_radps * TICK_S / share
    asked_rad = response.steering_rad[held].clip(-lock_rad, lock_rad).tolist()
    now_rad = asked_rad[0]
    for tick, goal_rad in enumerate(asked_rad):
        asked_rad[tick] = min(max(goal_rad, now_rad - reach_rad), now_rad + reach_rad)
        now_rad += share * (asked_rad[tick] - now_rad)
    return np.array(asked_rad)


def _convolved(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """scipy.signal has this, but loading it takes longer than a whole fit."""
    count = len(first) + len(second) - 1
    size = fft.next_fast_len(count, real=True)
    return fft.irfft(fft.rfft(first, size) * fft.rfft(second, size), size)[:count]


def _curvature_per_m(asked_rad: np.ndarray, lag_s: float, vehicle: Vehicle) -> np.ndarray:
    memory = math.exp(-TICK_S / lag_s) if lag_s else 0.0
    response = (1 - memory) * memory ** np.arange(1 + LAG_LENGTHS * lag_s / TICK_S)
    lagged_rad = asked_rad[0] + _convolved(asked_rad - asked_rad[0], response)[: len(asked_rad)]
    angles_rad = np.linspace(-1, 1, 201) * vehicle.max_steering_rad
    return np.interp(lagged_rad, angles_rad, list(map(vehicle.curvature_per_m, angles_rad)))

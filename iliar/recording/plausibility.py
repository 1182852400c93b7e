"""Checks logged values against what a car can do, which catches wrong units."""

import math

import numpy as np

from iliar.errors import UserError
from iliar.vehicle.parameters import GRAVITY_MPS2, Vehicle

# A joystick's calibration may overshoot a little; more than this is another unit.
MAX_LOCK_SHARE = 1.2
MAX_SPEED_MPS = 110.0
# Taps on a keyboard ask for more grip than there is, but not for most of a drive.
MAX_GRIP_SHARE, MAX_SLIDING_SHARE = 3.0, 0.5


def check_steering(
    where: str,
    steering_rad: np.ndarray,
    speed_mps: np.ndarray,
    vehicle: Vehicle,
    scale_key: str,
    scale: float = 1.0,
) -> None:
    """Both arrays are for the same moments, and may hold NaN. `scale` was applied already."""
    remedy = (
        f"if it is in degrees, add {scale_key}={math.radians(scale):.6f}, and if not, describe "
        "the car with the vehicle keys"
    )
    largest_rad = np.nanmax(np.abs(steering_rad), initial=0.0)
    if largest_rad > MAX_LOCK_SHARE * vehicle.max_steering_rad:
        raise UserError(
            f"{where}: steering reaches {largest_rad:.4g} rad, beyond the vehicle's lock of "
            f"{vehicle.max_steering_rad:.4g} rad; {remedy}."
        )
    if (top_mps := np.nanmax(np.abs(speed_mps), initial=0.0)) > MAX_SPEED_MPS:
        raise UserError(
            f"{where}: speed reaches {top_mps:.4g} m/s, which no car drives; give it in m/s, or "
            "name its unit in a table's header, as in 'speed_kmh'."
        )
    curvature_per_m = np.abs(steering_rad) / vehicle.steering_ratio / vehicle.wheelbase_m
    grip_share = speed_mps**2 * curvature_per_m / (vehicle.friction * GRAVITY_MPS2)
    moving = grip_share[np.isfinite(grip_share) & (speed_mps != 0)]
    if len(moving) and (moving > MAX_GRIP_SHARE).mean() > MAX_SLIDING_SHARE:
        raise UserError(
            f"{where}: its steering and speed ask for {np.median(moving):.0f} times the tyres' "
            f"grip; check that the speed is in m/s. As for the steering, {remedy}."
        )

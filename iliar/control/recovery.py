"""The gentle steering back to the line that a network can learn from one picture."""

import numpy as np
from numpy.typing import ArrayLike

from iliar.vehicle.parameters import Vehicle

# The default teacher's gains, for errors measured in the distance that the car covers in one lag.
OFFSET_GAIN, HEADING_GAIN = 0.28, 0.9
CONTROL_LAG_S = 0.1  # the tyres, and the wait for the next command
MIN_LAG_S = 0.3
MIN_LAG_WHEELBASES = 1.0


def steering_back_per_m(
    vehicle: Vehicle, speed_mps: ArrayLike, left_m: ArrayLike, heading_error_rad: ArrayLike
) -> np.ndarray:
    """The curvature to add for a car that is this far off its line, and turned this far left."""
    lag_s = max(vehicle.latency_s + vehicle.steering_time_constant_s + CONTROL_LAG_S, MIN_LAG_S)
    lag_m = np.fmax(np.multiply(speed_mps, lag_s), MIN_LAG_WHEELBASES * vehicle.wheelbase_m)
    return (
        -(OFFSET_GAIN * np.divide(left_m, lag_m) + np.multiply(HEADING_GAIN, heading_error_rad))
        / lag_m
    )

"""The gentle steering back to the line that a network can learn from one picture."""

from typing import Any

from iliar.vehicle.parameters import Vehicle

# The default teacher's gains, for errors measured in the distance that the car covers in one lag.
OFFSET_GAIN, HEADING_GAIN = 0.28, 0.9
CONTROL_LAG_S = 0.1  # the tyres, and the wait for the next command
MIN_LAG_S = 0.3
# A person wanders in the lane and comes back slowly. Firmer labels would contradict theirs.
PERSON_LAG_S = 1.0


def steering_back_per_m(
    vehicle: Vehicle, speed_mps: Any, left_m: Any, turn_rad: Any, as_person: bool = False
) -> Any:
    """The curvature to add for a car that is this far left of its line, and turned this far left.

    It takes numbers, arrays or tensors.
    """
    lag_s = vehicle.latency_s + vehicle.steering_time_constant_s + CONTROL_LAG_S
    lag_s = max(lag_s, PERSON_LAG_S if as_person else MIN_LAG_S)
    # At a crawl the distance levels off at a wheelbase, or the gains would grow without end.
    lag_m = ((speed_mps * lag_s) ** 4 + vehicle.wheelbase_m**4) ** 0.25
    return -(OFFSET_GAIN * left_m / lag_m + HEADING_GAIN * turn_rad) / lag_m

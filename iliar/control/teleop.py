"""From a gamepad's axes and buttons to commands, whatever carries them."""

import math
from collections.abc import Sequence
from typing import Annotated

from pydantic import Field

from iliar.settings import Fraction, FractionBelowOne, Positive, Settings
from iliar.vehicle.messages import DRIVE, REVERSE, Command
from iliar.vehicle.parameters import Vehicle

Index = Annotated[int, Field(ge=0, le=255)]


class TeleopSettings(Settings):
    max_steer: Positive  # steering-wheel radians at full deflection
    max_throttle: Fraction
    steering_axis: Index
    pedal_axis: Index
    deadman_button: Index
    drive_button: Index
    reverse_button: Index
    dead_zone: FractionBelowOne
    pad_timeout_s: Positive


class Teleop:
    """Axes run from −1 to 1, positive to the left and up, as in ROS's `Joy`."""

    def __init__(self, vehicle: Vehicle, settings: TeleopSettings) -> None:
        self._vehicle = vehicle
        self._settings = settings
        self.gear = DRIVE
        self._held: Command | None = None
        self._heard_s = -math.inf

    def update(self, time_s: float, axes: Sequence[float], buttons: Sequence[int]) -> None:
        """Take one reading of the pad. One that lacks an axis or holds NaN counts as released."""
        settings, vehicle = self._settings, self._vehicle
        pressed = {index for index, down in enumerate(buttons) if down}
        wanted = (settings.steering_axis, settings.pedal_axis)
        readable = all(index < len(axes) and math.isfinite(axes[index]) for index in wanted)
        if settings.drive_button in pressed:
            self.gear = DRIVE
        elif settings.reverse_button in pressed:
            self.gear = REVERSE
        self._heard_s, self._held = time_s, None
        if readable and settings.deadman_button in pressed:
            steering, pedal = (self._deflection(float(axes[index])) for index in wanted)
            self._held = Command(
                steering * min(settings.max_steer, vehicle.max_steering_rad),
                max(0.0, pedal) * settings.max_throttle,
                max(0.0, -pedal) * vehicle.max_brake_nm,
                self.gear,
            )

    def command(self, time_s: float) -> Command | None:
        """None, and so nothing to publish, if the deadman is released or the pad has gone quiet."""
        fresh = 0 <= time_s - self._heard_s <= self._settings.pad_timeout_s
        return self._held if fresh else None

    def _deflection(self, axis: float) -> float:
        dead_zone = self._settings.dead_zone
        return math.copysign(max(min(abs(axis), 1.0) - dead_zone, 0.0) / (1 - dead_zone), axis)

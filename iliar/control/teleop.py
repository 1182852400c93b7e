"""From a gamepad's axes and buttons to commands, whatever carries them."""

import logging
import math
from collections.abc import Sequence
from typing import Annotated

import numpy as np
from pydantic import Field

from iliar.settings import Fraction, FractionBelowOne, Positive, Settings
from iliar.vehicle.messages import DRIVE, REVERSE, Command
from iliar.vehicle.parameters import Vehicle

log = logging.getLogger(__name__)

Index = Annotated[int, Field(ge=0, le=255)]
LOST_BRAKE_SHARE = 0.5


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
    pad_unchanged_s: Positive = 1.0  # a default, because stored runs' configs lack it


class Teleop:
    """Axes run from −1 to 1, positive to the left and up, as in ROS's `Joy`.

    A wireless pad that loses its link keeps reporting its last state, because the receiver is still
    plugged in. Only a change in some axis or button proves that a hand is there. So a state that
    stays exactly the same for `pad_unchanged_s` loses its throttle, and after twice as long the pad
    counts as `lost` and brakes. It keeps the car meanwhile, so the autopilot stays out.
    """

    def __init__(self, vehicle: Vehicle, settings: TeleopSettings) -> None:
        self._vehicle = vehicle
        self.settings = settings
        self.gear = DRIVE
        self.lost = False
        self._held: Command | None = None
        self._reading = b""
        self._heard_s = self._changed_s = -math.inf

    def update(self, time_s: float, axes: Sequence[float], buttons: Sequence[int]) -> None:
        """Take one reading of the pad. One that lacks an axis or holds NaN counts as released."""
        settings, vehicle = self.settings, self._vehicle
        reading = np.array([*axes, *buttons], float).tobytes()  # as bytes, NaN equals NaN
        if reading != self._reading:
            self._reading, self._changed_s = reading, time_s
        elif time_s < self._heard_s:  # time jumped back, which proves nothing about the pad
            self._changed_s += time_s - self._heard_s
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
        self._check_link(time_s - self._changed_s)

    def command(self, time_s: float) -> Command | None:
        """None, and so nothing to publish, if the deadman is released or the pad has gone quiet."""
        fresh = 0 <= time_s - self._heard_s <= self.settings.pad_timeout_s
        return self._held if fresh else None

    def _check_link(self, unchanged_s: float) -> None:
        limit_s, was_lost, self.lost = self.settings.pad_unchanged_s, self.lost, False
        if self._held is None or unchanged_s < limit_s:
            return
        self._held = self._held._replace(throttle=0.0)
        if unchanged_s >= 2 * limit_s:
            brake_nm = max(self._held.brake_nm, LOST_BRAKE_SHARE * self._vehicle.max_brake_nm)
            self._held, self.lost = self._held._replace(brake_nm=brake_nm), True
            if not was_lost:
                log.warning(
                    "Braking: nothing on the gamepad has moved for %g s, so its link may be lost. "
                    "Move a stick to drive on.",
                    2 * limit_s,
                )

    def _deflection(self, axis: float) -> float:
        dead_zone = self.settings.dead_zone
        return math.copysign(max(min(abs(axis), 1.0) - dead_zone, 0.0) / (1 - dead_zone), axis)

"""Who drives: the source of highest rank that has spoken lately, or else the brake."""

import math
from dataclasses import dataclass, field
from typing import Annotated, Any

from pydantic import Field

from iliar.settings import Positive, Settings
from iliar.vehicle.messages import DRIVE, REVERSE, Command
from iliar.vehicle.parameters import Vehicle

HUMAN, AUTOPILOT = "teleop", "autopilot"
STEERING, THROTTLE, BRAKE, GEAR = Command._fields
TIME_TOLERANCE_S = 1e-9

# What to tell the car now, by channel. The channels are the fields of `Command`.
Outputs = dict[str, Any]


class Source(Settings):
    # It blocks the sources below it until it has been silent this long.
    timeout_s: Annotated[float, Field(ge=1e-3)]
    pedal_s: Positive


class MuxSettings(Settings):
    sources: Annotated[dict[str, Source], Field(min_length=1)]  # highest rank first
    lapse_s: Positive
    rate_hz: Annotated[float, Field(ge=5, le=200)]
    stop_brake_share: Annotated[float, Field(gt=0, le=1)]


@dataclass
class _Heard:
    """When a source last spoke on each channel, and when with an invalid value."""

    at_s: dict[str, float] = field(default_factory=dict)
    invalid_at_s: dict[str, float] = field(default_factory=dict)
    gear: int = DRIVE

    @property
    def last_s(self) -> float:
        return max(self.at_s.values(), default=-math.inf)


class Mux:
    """Call `offer` for each message and `tick` at `rate_hz`, and send the car what they return.

    `command` is all that the car has been told so far. `driver` is the source that has the car,
    or None while the mux brakes.
    """

    def __init__(self, settings: MuxSettings, vehicle: Vehicle) -> None:
        self.settings = settings
        self.command = Command()
        self.driver: str | None = None
        self._vehicle = vehicle
        self._heard = {name: _Heard() for name in settings.sources}
        self._now_s = 0.0
        self._given_s = math.inf

    @property
    def stop_brake_nm(self) -> float:
        return self.settings.stop_brake_share * self._vehicle.max_brake_nm

    def offer(self, source: str, channel: str, value: float, time_s: float) -> Outputs:
        self._advance(time_s)
        heard = self._heard[source]
        heard.at_s[channel] = self._now_s
        valid = value in (DRIVE, REVERSE) if channel == GEAR else math.isfinite(value)
        if not valid:
            heard.invalid_at_s[channel] = self._now_s
        else:
            heard.invalid_at_s.pop(channel, None)
            if channel == GEAR:
                heard.gear = int(value)
        if self._blocker() != source:
            return {}
        if not self._is_live(source):
            # One broken channel spoils the rest: throttle without steering leaves the road.
            braking = valid and channel == BRAKE and value > 0
            return self.stop() | (self._send({BRAKE: value}) if braking else {})
        handover = {} if self.driver == source else {THROTTLE: 0.0, GEAR: heard.gear}
        self.driver = source
        return self._send(handover | {channel: value})

    def offer_command(self, source: str, command: Command, time_s: float) -> Outputs:
        """All four channels at once."""
        outputs: Outputs = {}
        # An invalid value goes first, so that nothing that came with it gets through.
        for channel, value in sorted(command._asdict().items(), key=lambda x: math.isfinite(x[1])):
            outputs |= self.offer(source, channel, value, time_s)
        return outputs

    def tick(self, time_s: float) -> Outputs:
        self._advance(time_s)
        if self.driver is None or not any(map(self._is_live, self._heard)):
            return self.stop()
        heard, pedal_s = self._heard[self.driver], self.settings.sources[self.driver].pedal_s
        outputs: Outputs = {}
        if not self._within(pedal_s, heard.at_s.get(THROTTLE, -math.inf)):
            outputs[THROTTLE] = 0.0
        if not self._within(pedal_s, heard.at_s.get(BRAKE, -math.inf)):
            # Someone who lets go while braking wants the car slow until the hand-back.
            let_go = heard.last_s - heard.at_s.get(BRAKE, -math.inf) < pedal_s
            outputs[BRAKE] = self.command.brake_nm if let_go else 0.0
        return self._send(outputs)

    def stop(self) -> Outputs:
        """Brake, with the steering left where it is."""
        self.driver = None
        return self._send({THROTTLE: 0.0, BRAKE: self.stop_brake_nm})

    def _advance(self, time_s: float) -> None:
        """A clock that jumps back counts as one that stood still, so no silence is forgotten."""
        self._now_s += max(time_s - self._given_s, 0.0)
        self._given_s = time_s

    def _within(self, duration_s: float, since_s: float) -> bool:
        return self._now_s - since_s < duration_s - TIME_TOLERANCE_S

    def _blocker(self) -> str | None:
        """The source of highest rank whose timeout has not run out."""
        for name, source in self.settings.sources.items():
            if self._within(source.timeout_s, self._heard[name].last_s):
                return name
        return None

    def _is_live(self, source: str) -> bool:
        heard, lapse_s = self._heard[source], self.settings.lapse_s
        broken = any(self._within(lapse_s, time_s) for time_s in heard.invalid_at_s.values())
        return self._within(lapse_s, heard.last_s) and not broken

    def _send(self, outputs: Outputs) -> Outputs:
        vehicle = self._vehicle
        limits = {
            STEERING: (-vehicle.max_steering_rad, vehicle.max_steering_rad),
            THROTTLE: (0.0, 1.0),
            BRAKE: (0.0, vehicle.max_brake_nm),
        }
        limited: Outputs = {
            channel: int(value)
            if channel == GEAR
            else float(min(max(value, limits[channel][0]), limits[channel][1]))
            for channel, value in outputs.items()
        }
        self.command = self.command._replace(**limited)
        return limited

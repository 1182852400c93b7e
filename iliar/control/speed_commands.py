"""Between iliar's pedals and the speed that robots take in a Twist or an Ackermann message."""

import math
from collections import deque
from typing import NamedTuple

from iliar.control.base import Driving
from iliar.control.mux import HUMAN, Mux
from iliar.vehicle.messages import DRIVE, REVERSE, Command
from iliar.vehicle.parameters import Vehicle

# After a stall of the process, the speed does not leap to where the pedals would have taken it.
LONGEST_STEP_S = 0.25
# The share of the speed error that the simulated motor controller corrects in one step.
SERVO_SHARE = 0.5


class SpeedCommand(NamedTuple):
    steering_rad: float  # at the steering wheel, as in `Command`
    speed_mps: float  # negative in reverse


class PedalsToSpeed:
    """The speed to ask of a robot, given all that the mux has let through.

    A person's throttle is a share of the cruising speed, so a released stick stops the robot. A
    controller's pedals act on a model of the vehicle, which is what the controller expects. Every
    stop, the mux's or the autopilot's, is zero speed at once.
    """

    def __init__(self, mux: Mux, vehicle: Vehicle, driving: Driving) -> None:
        self._mux, self._vehicle, self._top_mps = mux, vehicle, driving.cruise_mps
        # The autopilot's stop. A controller that only slows down asks for less.
        self._hard_brake_nm = vehicle.command(0.0, -driving.max_braking_mps2, 0.0).brake_nm
        self._speed_mps = 0.0

    def command(self, elapsed_s: float = 0.0) -> SpeedCommand:
        """`elapsed_s` is how long the pedals have acted since it was last given."""
        pedals, driver = self._mux.command, self._mux.driver
        if driver is None or 0 < pedals.brake_nm >= self._hard_brake_nm:
            speed_mps = 0.0
        elif driver == HUMAN:
            direction = -1 if pedals.gear == REVERSE else 1
            speed_mps = 0.0 if pedals.brake_nm else direction * pedals.throttle * self._top_mps
        else:
            if not (pedals.throttle or pedals.brake_nm):  # a robot would hold its speed, not coast
                pedals = pedals._replace(brake_nm=self._mux.stop_brake_nm)
            duration_s = min(elapsed_s, LONGEST_STEP_S)
            speed_mps = self._vehicle.next_speed_mps(pedals, self._speed_mps, duration_s)
        self._speed_mps = min(max(speed_mps, -self._top_mps), self._top_mps)
        return SpeedCommand(pedals.steering_rad, self._speed_mps)


class SpeedToPedals:
    """The motor controller of a simulated robot. Call `command` once a period."""

    def __init__(self, vehicle: Vehicle, period_s: float) -> None:
        self._vehicle, self._period_s = vehicle, period_s
        self._in_flight: deque[Command] = deque(maxlen=round(vehicle.latency_s / period_s))

    def command(self, wanted: SpeedCommand, speed_mps: float) -> Command:
        vehicle = self._vehicle
        for earlier in self._in_flight:
            speed_mps = vehicle.next_speed_mps(earlier, speed_mps, self._period_s)
        command = Command(wanted.steering_rad, 0.0, vehicle.max_brake_nm)
        if wanted.speed_mps:
            direction = math.copysign(1, wanted.speed_mps)
            wanted_mps2 = SERVO_SHARE * direction * (wanted.speed_mps - speed_mps) / self._period_s
            command = vehicle.command(wanted.steering_rad, wanted_mps2, direction * speed_mps)
            command = command._replace(gear=DRIVE if direction > 0 else REVERSE)
        self._in_flight.append(command)
        return command

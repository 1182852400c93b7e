"""PID on the cross-track error alone. `Tracker` gives that error, `PidSteering` acts on it."""

import math

from iliar.control.base import Task
from iliar.control.follower import PathFollower
from iliar.control.speed import SpeedProfile, hold_speed
from iliar.road.path import Projection
from iliar.settings import NonNegative, Positive, Settings
from iliar.vehicle.messages import Command, State
from iliar.vehicle.parameters import Vehicle

# Below one wheelbase in this time the gains stop growing.
SLOWEST_WHEELBASE_S = 1.0
APPROACH_SLOPE = 0.4
# After a longer gap between errors, their difference is no derivative.
LONGEST_STEP_S = 1.5


class Gains(Settings):
    """Their sum is a sideways acceleration, so one tuning serves every speed and wheelbase."""

    kp: NonNegative
    kd: NonNegative
    ki: NonNegative
    derivative_filter_s: NonNegative
    max_integral_mps2: NonNegative


class PidSteering:
    def __init__(self, vehicle: Vehicle, gains: Gains, target_offset_m: float) -> None:
        self._vehicle = vehicle
        # On a model with the same accelerations, lengths shrink by the scale and times by its root.
        powers = {"kp": 1.0, "kd": 0.5, "ki": 1.5}
        self._gains = gains.model_copy(
            update={key: getattr(gains, key) / vehicle.scale**n for key, n in powers.items()}
        )
        self._target_offset_m = target_offset_m
        self.reset()

    def reset(self) -> None:
        self._time_s = -math.inf
        self._error_m = self._error_rate_mps = self._integral_mps2 = 0.0

    def road_wheel_rad(self, time_s: float, cte_m: float, speed_mps: float) -> float:
        gains, vehicle = self._gains, self._vehicle
        error_m, step_s = self._target_offset_m - cte_m, time_s - self._time_s
        if not 0 <= step_s <= LONGEST_STEP_S:
            self.reset()
            step_s = 0.0
        if step_s > 0:
            surprise_m = error_m - self._error_m - self._error_rate_mps * step_s
            self._error_rate_mps += surprise_m / (gains.derivative_filter_s + step_s)
        self._time_s, self._error_m = time_s, error_m

        slowest_mps = vehicle.wheelbase_m / SLOWEST_WHEELBASE_S
        pull_mps2 = gains.kp * error_m
        if gains.kd:
            # The car closes on the line at pull / kd: from far off, keep that to a shallow angle.
            steepest_mps2 = gains.kd * APPROACH_SLOPE * max(speed_mps, slowest_mps)
            pull_mps2 = min(max(pull_mps2, -steepest_mps2), steepest_mps2)
        push_mps2 = pull_mps2 + gains.kd * self._error_rate_mps + self._integral_mps2
        wheel_rad = math.atan(vehicle.wheelbase_m * push_mps2 / max(speed_mps, slowest_mps) ** 2)

        # Anti-windup: the integral is bounded, and rests while more of it could do nothing.
        at_full_lock = abs(wheel_rad) >= vehicle.max_road_wheel_rad and wheel_rad * error_m > 0
        if not at_full_lock:
            moving_share = min(max(speed_mps / slowest_mps, 0.0), 1.0)
            integral_mps2 = self._integral_mps2 + gains.ki * error_m * step_s * moving_share
            limit_mps2 = gains.max_integral_mps2
            self._integral_mps2 = min(max(integral_mps2, -limit_mps2), limit_mps2)
        return wheel_rad


class Pid(PathFollower):
    """Knows the road, and so slows before its corners."""

    def __init__(
        self,
        task: Task,
        *,
        gains: Gains,
        target_offset_m: float,
        corner_lateral_mps2: Positive,
        blind_speed_mps: Positive,  # for `BlindPid`, which takes the same keys
        speed_gain_per_s: Positive,
    ) -> None:
        self._steering = PidSteering(task.vehicle, gains, target_offset_m)
        self.keeps_to_line = target_offset_m == 0
        lateral_mps2 = min(corner_lateral_mps2, task.driving.max_lateral_mps2)
        gentle = task.driving.model_copy(update={"max_lateral_mps2": lateral_mps2})
        super().__init__(task, 0.0, speed_gain_per_s, SpeedProfile(task.road, gentle))

    def reset(self) -> None:
        super().reset()
        self._steering.reset()

    def road_wheel_rad(self, time_s: float, state: State, here: Projection) -> float:
        return self._steering.road_wheel_rad(time_s, here.cte_m, state.speed_mps)


class BlindPid:
    """Sees only the CTE and the speed, and so holds one speed that suits any corner."""

    def __init__(
        self,
        task: Task,
        *,
        gains: Gains,
        target_offset_m: float,
        blind_speed_mps: float,
        speed_gain_per_s: float,
        **_for_pid: float,
    ) -> None:
        self._task = task
        self._steering = PidSteering(task.vehicle, gains, target_offset_m)
        blind_speed_mps *= math.sqrt(task.vehicle.scale)
        self._target_mps = min(blind_speed_mps, task.driving.cruise_mps)
        self._speed_gain_per_s = speed_gain_per_s

    def reset(self) -> None:
        self._steering.reset()

    def command(self, time_s: float, cte_m: float, speed_mps: float) -> Command:
        vehicle = self._task.vehicle
        if not math.isfinite(cte_m + speed_mps):
            return Command(0.0, 0.0, vehicle.max_brake_nm)
        wheel_rad = self._steering.road_wheel_rad(time_s, cte_m, speed_mps)
        steering_rad = vehicle.to_steering_rad(wheel_rad)
        return hold_speed(
            self._task, steering_rad, speed_mps, self._target_mps, self._speed_gain_per_s
        )

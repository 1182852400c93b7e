"""A vehicle's figures, and the only conversions between its commands and physical units."""

import math
from typing import Annotated, Self

from pydantic import Field, model_validator

from iliar.settings import NonNegative, Positive, Settings
from iliar.vehicle.messages import REVERSE, Command

GRAVITY_MPS2 = 9.81


class Vehicle(Settings):
    wheelbase_m: Positive
    track_m: Positive
    wheel_radius_m: Positive
    mass_kg: Positive
    steering_ratio: Positive
    max_steering_rad: Positive
    max_steering_rate_radps: Positive
    drive_torque_nm: Positive
    drive_torque_drop_nm_per_mps: NonNegative
    reverse_torque_drop_nm_per_mps: NonNegative
    max_brake_nm: Positive
    rolling_torque_nm: NonNegative
    air_drag_kg_per_m: NonNegative
    friction: Positive
    cornering_stiffness_per_rad: Positive
    latency_s: Annotated[float, Field(ge=0, le=5)]
    pedal_timeout_s: Positive
    watchdog_s: Positive
    steering_time_constant_s: Annotated[float, Field(ge=0, le=5)]
    # Set for a differential drive. It has no steered wheels: its wheelbase and road-wheel angle
    # only spell out a curvature, and it turns at speed × curvature, up to this rate.
    max_yaw_rate_radps: Positive | None
    # Of the world that it drives in: 1/16 for a model car on a model track.
    scale: Annotated[float, Field(ge=0.02, le=1)] = 1.0

    @model_validator(mode="after")
    def _wheels_point_forward(self) -> Self:
        if self.max_road_wheel_rad >= math.pi / 2:
            raise ValueError("max_steering_rad / steering_ratio must be under a right angle")
        return self

    @property
    def max_road_wheel_rad(self) -> float:
        return self.max_steering_rad / self.steering_ratio

    @property
    def min_turn_radius_m(self) -> float:
        return self.wheelbase_m / math.tan(self.max_road_wheel_rad)

    def tyre_lag_s(self, speed_mps: float) -> float:
        """How long the tyres take to build up their force."""
        return speed_mps / (self.cornering_stiffness_per_rad * GRAVITY_MPS2)

    def limit_steering(self, steering_rad: float) -> float:
        return min(max(steering_rad, -self.max_steering_rad), self.max_steering_rad)

    def to_steering_rad(self, road_wheel_rad: float) -> float:
        return self.limit_steering(road_wheel_rad * self.steering_ratio)

    def to_road_wheel_rad(self, steering_rad: float) -> float:
        return self.limit_steering(steering_rad) / self.steering_ratio

    def curvature_per_m(self, steering_rad: float) -> float:
        return math.tan(self.to_road_wheel_rad(steering_rad)) / self.wheelbase_m

    def yaw_rate_radps(self, steering_rad: float, speed_mps: float) -> float:
        """With no slip. It is what a differential drive is told, with the speed."""
        limit_radps = self.max_yaw_rate_radps or math.inf
        return min(max(speed_mps * self.curvature_per_m(steering_rad), -limit_radps), limit_radps)

    def steering_share(self, duration_s: float) -> float:
        """How much of the way to a new command the steering's lag lets it go in that time."""
        lag_s = self.steering_time_constant_s
        return -math.expm1(-duration_s / lag_s) if lag_s else 1.0

    def wheel_torques_nm(self, command: Command, speed_mps: float) -> tuple[float, float]:
        """The signed drive torque, and the brake and rolling torque that opposes any motion."""
        if command.brake_nm > 0:
            return 0.0, min(command.brake_nm, self.max_brake_nm) + self.rolling_torque_nm
        demand_nm = self.drive_torque_nm * min(max(command.throttle, 0.0), 1.0)
        if command.gear == REVERSE:
            drive_nm = min(0.0, -demand_nm - self.reverse_torque_drop_nm_per_mps * speed_mps)
        else:
            drive_nm = max(0.0, demand_nm - self.drive_torque_drop_nm_per_mps * speed_mps)
        return drive_nm, self.rolling_torque_nm

    def next_speed_mps(self, command: Command, speed_mps: float, duration_s: float) -> float:
        """The speed after a short time on a straight road, within the tyres' grip."""
        drive_nm, resist_nm = self.wheel_torques_nm(command, speed_mps)
        grip_nm = self.friction * GRAVITY_MPS2 * self.mass_kg * self.wheel_radius_m
        mps_per_nm = duration_s / (self.mass_kg * self.wheel_radius_m)
        driven_mps = speed_mps + min(max(drive_nm, -grip_nm), grip_nm) * mps_per_nm
        drag_nm = self.air_drag_kg_per_m * speed_mps**2 * self.wheel_radius_m
        # Resistance stops the car; it never drives it the other way.
        loss_mps = (min(resist_nm, grip_nm) + drag_nm) * mps_per_nm
        return math.copysign(max(abs(driven_mps) - loss_mps, 0.0), driven_mps)

    def command(self, steering_rad: float, acceleration_mps2: float, speed_mps: float) -> Command:
        """The command that gives this forward acceleration: throttle or brake, never both."""
        force_n = self.mass_kg * acceleration_mps2 + self.air_drag_kg_per_m * speed_mps**2
        torque_nm = force_n * self.wheel_radius_m + self.rolling_torque_nm
        steering_rad = self.limit_steering(steering_rad)
        if torque_nm < 0:
            return Command(steering_rad, 0.0, min(-torque_nm, self.max_brake_nm))
        demand_nm = torque_nm + self.drive_torque_drop_nm_per_mps * max(speed_mps, 0.0)
        return Command(steering_rad, min(demand_nm / self.drive_torque_nm, 1.0), 0.0)

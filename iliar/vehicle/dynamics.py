"""A single-track car whose tyres slip and saturate."""

import math

from iliar.vehicle.messages import Command, State
from iliar.vehicle.parameters import GRAVITY_MPS2, Vehicle

# Front tyres a little softer than the rear ones make the car understeer, as road cars do.
FRONT_STIFFNESS_SHARE = 0.9
FRONT_GRIP_SHARE = 0.97


def advance(vehicle: Vehicle, state: State, acting: Command, duration_s: float) -> State:
    """One short step (10 ms or less). The mass sits midway between the axles."""
    x_m, y_m, heading_rad, speed_mps, lateral_mps, yaw_radps = state
    next_mps = vehicle.next_speed_mps(acting, speed_mps, duration_s)
    stiffness_per_rad = vehicle.cornering_stiffness_per_rad

    # Below this speed slip dies out within one step, and the wheels simply roll.
    rolling = speed_mps < stiffness_per_rad * GRAVITY_MPS2 * duration_s
    if rolling or vehicle.max_yaw_rate_radps is not None:
        next_lateral_mps = 0.0
        next_yaw_radps = vehicle.yaw_rate_radps(acting.steering_rad, next_mps)
    else:
        wheel_rad = vehicle.to_road_wheel_rad(acting.steering_rad)
        # Grip spent on braking or driving is not there for cornering.
        used = (next_mps - speed_mps) / duration_s / GRAVITY_MPS2
        grip = math.sqrt(max(vehicle.friction**2 - used**2, 0.01 * vehicle.friction**2))
        front_lateral_mps = lateral_mps + vehicle.wheelbase_m * yaw_radps
        front_slip_rad = wheel_rad - math.atan(front_lateral_mps / speed_mps)
        front_mps2 = _axle_mps2(
            FRONT_STIFFNESS_SHARE * stiffness_per_rad * front_slip_rad, FRONT_GRIP_SHARE * grip
        )
        rear_mps2 = _axle_mps2(-stiffness_per_rad * math.atan(lateral_mps / speed_mps), grip)
        # Half the mass on each axle: each end of the car answers to its own tyres.
        turning_mps2 = speed_mps * yaw_radps
        next_lateral_mps = lateral_mps + (rear_mps2 - turning_mps2) * duration_s
        yaw_radps2 = (front_mps2 * math.cos(wheel_rad) - rear_mps2) / vehicle.wheelbase_m
        next_yaw_radps = yaw_radps + yaw_radps2 * duration_s
        middle_lateral_mps = (lateral_mps + front_lateral_mps) / 2
        scrub_mps2 = front_mps2 * math.sin(wheel_rad) / 2 - middle_lateral_mps * yaw_radps
        next_mps -= scrub_mps2 * duration_s

    turn_rad = (yaw_radps + next_yaw_radps) / 2 * duration_s
    cos, sin = math.cos(heading_rad + turn_rad / 2), math.sin(heading_rad + turn_rad / 2)
    forward_m = (speed_mps + next_mps) / 2 * duration_s
    left_m = (lateral_mps + next_lateral_mps) / 2 * duration_s
    return State(
        x_m + forward_m * cos - left_m * sin,
        y_m + forward_m * sin + left_m * cos,
        heading_rad + turn_rad,
        next_mps,
        next_lateral_mps,
        next_yaw_radps,
    )


def understeer_factor(vehicle: Vehicle, speed_mps: float) -> float:
    """How many times the steering of a rolling car a steady corner takes at this speed."""
    if vehicle.max_yaw_rate_radps is not None:
        return 1.0
    slip_rad_per_mps2 = 1 / (vehicle.cornering_stiffness_per_rad * GRAVITY_MPS2)
    extra_rad_per_mps2 = slip_rad_per_mps2 * (1 / FRONT_STIFFNESS_SHARE - 1)
    return 1 + extra_rad_per_mps2 * speed_mps**2 / vehicle.wheelbase_m


def _axle_mps2(demand_g: float, grip_g: float) -> float:
    return GRAVITY_MPS2 * grip_g * math.tanh(demand_g / grip_g)

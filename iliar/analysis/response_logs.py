"""Commands and responses from a saved drive, a ROS bag or a CSV file."""

import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from iliar import columns as known
from iliar.analysis.drive_log import load_drives
from iliar.analysis.latency import Response
from iliar.columns import Columns, Quantity
from iliar.errors import UserError
from iliar.recording import bags
from iliar.recording.plausibility import check_steering
from iliar.vehicle.parameters import GRAVITY_MPS2, Vehicle

CSV_LIMIT_MB = 64
QUANTITIES = {
    "time": known.TIME_COLUMN,
    "steering": known.STEERING_COLUMN,
    "road_wheel": known.ROAD_WHEEL_COLUMN,
    "speed": known.SPEED_COLUMN,
    "yaw_rate": Quantity(
        "yaw_rate_radps", "yawrate|(gyro|omega|angular(vel(ocity)?)?|w)z", known.ANGULAR_SPEED
    ),
}
MAX_MEDIAN_STEP_S = 0.5
# Degrees for radians are a factor of 57. A rough description of the car stays well under this.
MAX_GAIN_ERROR = 15.0
MAX_LATERAL_MPS2 = 5 * GRAVITY_MPS2

log = logging.getLogger(__name__)


def read_responses(
    path: Path,
    vehicle: Vehicle,
    steering_topic: str,
    motion_topic: str,
    columns: Sequence[str] = (),
    steering_scale: float = 1.0,
) -> list[Response]:
    is_bag = bags.is_bag(path)
    is_drive = not is_bag and (path.is_dir() or path.suffix.lower() == ".npz")
    if (columns and (is_bag or is_drive)) or (steering_scale != 1 and is_drive):
        key = "columns" if columns else "steering_scale"
        raise UserError(f"{key}= does not apply to {path}; remove it.")
    if is_drive:
        return [Response.of(drive) for drive in load_drives(path)]
    if is_bag:
        commands, motion, source = _read_bag(path, vehicle, steering_topic, motion_topic)
    else:
        commands, motion, source = _read_csv(path, vehicle, columns)
    response = _response(path, commands * [1, steering_scale], motion)
    _check_units(path, response, vehicle, steering_scale)
    duration_s = np.ptp(response.time_s)
    log.info("%s: %d samples over %.0f s, %s.", path, len(response.time_s), duration_s, source)
    return [response]


def _read_csv(
    path: Path, vehicle: Vehicle, renames: Sequence[str]
) -> tuple[np.ndarray, np.ndarray, str]:
    """A row may leave the steering empty, or the speed and yaw rate."""
    columns = Columns(path, CSV_LIMIT_MB, QUANTITIES, renames, "columns")
    at_road_wheel = "road_wheel" in columns and "steering" not in columns
    roles = ["road_wheel" if at_road_wheel else "steering", "speed", "yaw_rate"]
    time_s = columns.times_s("time")
    angle_rad, speed_mps, yaw_radps = (columns.values(role, allow_empty=True) for role in roles)
    steering_rad = angle_rad * (vehicle.steering_ratio if at_road_wheel else 1.0)
    source = columns.describe(["time", *roles])
    return np.c_[time_s, steering_rad], np.c_[time_s, speed_mps, yaw_radps], source


def _read_bag(
    path: Path, vehicle: Vehicle, steering_topic: str, motion_topic: str
) -> tuple[np.ndarray, np.ndarray, str]:
    """Times are those at which the bag received each message, as a controller would have."""
    commands, motion = [], []
    with bags.opened_bag(path) as reader:
        types = bags.topic_types(reader)
        steering = bags.find_topic(path, types, "steering_topic", steering_topic, bags.STEERING)
        moving = bags.find_topic(path, types, "motion_topic", motion_topic, bags.TWISTS)
        for topic, time_s, message in bags.messages(reader, {steering, moving}):
            if topic == steering:
                steering_rad = bags.steering_rad_of(message, vehicle)
                if types[steering] in bags.TWISTS:  # which may ask for any curve
                    steering_rad = vehicle.limit_steering(steering_rad)
                commands.append((time_s, steering_rad))
            else:
                twist = bags.twist_of(message)
                motion.append((time_s, twist.linear.x, twist.angular.z))
    source = f"from {steering} and {moving}"
    return np.reshape(commands, (-1, 2)), np.reshape(motion, (-1, 3)), source


def _response(path: Path, commands: np.ndarray, motion: np.ndarray) -> Response:
    """Both are tables that start with the time."""
    columns: list[np.ndarray] = []
    for table, what in ((commands, "steering"), (motion, "speed and yaw rate")):
        whole = table[np.isfinite(table).all(axis=1)]
        if len(whole) < 2:
            raise UserError(f"{path} holds no {what} over time; log a drive of a minute or so.")
        columns += list(whole[np.argsort(whole[:, 0], kind="stable")].T)
    response = Response(*columns)
    if np.median(np.diff(response.time_s)) > MAX_MEDIAN_STEP_S:
        raise UserError(
            f"{path} has under {1 / MAX_MEDIAN_STEP_S:g} samples a second; log faster, and give "
            "times in seconds."
        )
    return response


def _check_units(path: Path, response: Response, vehicle: Vehicle, scale: float) -> None:
    steering_rad = np.interp(response.time_s, response.command_time_s, response.steering_rad)
    speed_mps, yaw_radps = response.speed_mps, response.yaw_rate_radps
    check_steering(str(path), steering_rad, speed_mps, vehicle, "steering_scale", scale)
    if np.percentile(np.abs(speed_mps * yaw_radps), 90) > MAX_LATERAL_MPS2:
        raise UserError(
            f"{path}: no tyre gives that yaw rate at that speed; give them in rad/s and m/s, or "
            "name their units in a table's header, as in 'yaw_rate_degps'."
        )
    asked_radps = speed_mps * steering_rad / vehicle.steering_ratio / vehicle.wheelbase_m
    if asked_radps.std() > MAX_GAIN_ERROR * yaw_radps.std() > 0:
        raise UserError(
            f"{path}: the car turns {asked_radps.std() / yaw_radps.std():.0f} times less than its "
            f"steering asks; if that is in degrees, add steering_scale={np.radians(scale):.6f}, "
            "and if not, describe the car with the vehicle keys."
        )

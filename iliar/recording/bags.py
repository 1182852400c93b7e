"""ROS 1 and ROS 2 bags, read without ROS, and the values in their messages."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from iliar.errors import UserError
from iliar.vehicle.parameters import Vehicle

# Bags from Humble and before hold no message definitions, and `rosbags` knows only ROS's core.
ACKERMANN_TYPES = {
    "ackermann_msgs/msg/AckermannDrive": "float32 steering_angle\nfloat32 steering_angle_velocity\n"
    "float32 speed\nfloat32 acceleration\nfloat32 jerk",
    "ackermann_msgs/msg/AckermannDriveStamped": "std_msgs/Header header\nAckermannDrive drive",
}
# Message types, without their packages.
NUMBERS = ("Float64", "Float32", *(f"{u}Int{bits}" for u in ("", "U") for bits in (8, 16, 32, 64)))
ACKERMANN = ("AckermannDrive", "AckermannDriveStamped")
TWISTS = ("Twist", "TwistStamped", "TwistWithCovarianceStamped", "Odometry")
STEERING = NUMBERS + ACKERMANN + TWISTS
# A Twist that asks for more than this at the road wheel is a turn on the spot.
MAX_TWIST_ANGLE_RAD = math.radians(80)


def is_bag(path: Path) -> bool:
    if path.is_dir():
        return (path / "metadata.yaml").is_file() and any(map(is_bag, path.glob("*.*")))
    return path.name.lower().removesuffix(".zstd").endswith((".bag", ".db3", ".mcap"))


@contextmanager
def opened_bag(path: Path) -> Iterator[Any]:
    """A `rosbags` reader. Whatever goes wrong while it is open becomes a `UserError`."""
    from rosbags.highlevel import AnyReader
    from rosbags.typesys import Stores, get_types_from_msg, get_typestore

    try:
        with AnyReader([path], default_typestore=get_typestore(Stores.ROS2_JAZZY)) as reader:
            for name, definition in ACKERMANN_TYPES.items():
                if name not in reader.typestore.types:
                    reader.typestore.register(get_types_from_msg(definition, name))
            yield reader
    except UserError:
        raise
    except Exception as error:  # each storage format fails in its own way
        raise UserError(
            f"Cannot read {path} ({' '.join(str(error).split())}); if its recording was cut off, "
            "run `ros2 bag reindex` or `rosbag reindex` on a copy."
        ) from error


def topic_types(reader: Any) -> dict[str, str]:
    """The type, without its package, of each topic that has messages."""
    return {c.topic: c.msgtype.rpartition("/")[2] for c in reader.connections if c.msgcount}


def find_topic(
    path: Path, types: dict[str, str], key: str, name: str, accepted: tuple[str, ...]
) -> str:
    """The bag's spelling of a topic, which the config gives under `key`."""
    found = next((topic for topic in types if topic.lstrip("/") == name.lstrip("/")), None)
    if found is not None and types[found] in accepted:
        return found
    problem = f"no message on {name}" if found is None else f"a {types[found]} on {name}"
    fitting = sorted(topic for topic, kind in types.items() if kind in accepted)
    remedy = f"set {key}= to one of {', '.join(fitting)}"
    if not fitting:
        remedy = f"{key} needs a type such as {accepted[0]}, and it has {', '.join(sorted(types))}"
    raise UserError(f"{path} has {problem}; {remedy}.")


def messages(reader: Any, topics: set[str]) -> Iterator[tuple[str, float, Any]]:
    """Each message's topic, the time in seconds at which the bag got it, and the message."""
    # An empty list would mean every topic.
    if wanted := [each for each in reader.connections if each.topic in topics]:
        for connection, time_ns, raw in reader.messages(wanted):
            yield connection.topic, time_ns / 1e9, reader.deserialize(raw, connection.msgtype)


def twist_of(message: Any) -> Any:
    """Odometry and TwistStamped wrap a Twist."""
    while hasattr(message, "twist"):
        message = message.twist
    return message


def speed_mps_of(message: Any) -> float:
    if hasattr(message, "data"):
        return float(message.data)
    drive = getattr(message, "drive", message)
    return float(drive.speed if hasattr(drive, "speed") else twist_of(message).linear.x)


def steering_rad_of(message: Any, vehicle: Vehicle) -> float:
    """At the steering wheel. NaN for a Twist that does not move forward or back."""
    if hasattr(message, "data"):
        return float(message.data)
    drive = getattr(message, "drive", message)
    if hasattr(drive, "steering_angle"):
        return float(drive.steering_angle) * vehicle.steering_ratio
    twist = twist_of(message)
    if twist.linear.x == 0:
        return math.nan
    angle_rad = math.atan(vehicle.wheelbase_m * twist.angular.z / twist.linear.x)
    return angle_rad * vehicle.steering_ratio if abs(angle_rad) < MAX_TWIST_ANGLE_RAD else math.nan

"""Between ROS's stamps and poses and iliar's flat world."""

import math

from builtin_interfaces.msg import Time
from geometry_msgs.msg import Point, Pose, Quaternion
from nav_msgs.msg import Odometry

from iliar.vehicle.messages import State


def to_seconds(stamp: Time) -> float:
    return stamp.sec + stamp.nanosec / 1e9


def to_stamp(time_s: float) -> Time:
    seconds, nanoseconds = divmod(round(time_s * 1e9), 10**9)
    return Time(sec=seconds, nanosec=nanoseconds)


def to_pose(x_m: float, y_m: float, heading_rad: float) -> Pose:
    turn = Quaternion(z=math.sin(heading_rad / 2), w=math.cos(heading_rad / 2))
    return Pose(position=Point(x=float(x_m), y=float(y_m)), orientation=turn)


def to_heading_rad(turn: Quaternion) -> float:
    x, y, z, w = turn.x, turn.y, turn.z, turn.w
    return math.atan2(2 * (w * z + x * y), w * w + x * x - y * y - z * z)


def to_state(odometry: Odometry) -> State:
    pose, twist = odometry.pose.pose, odometry.twist.twist
    place = (pose.position.x, pose.position.y, to_heading_rad(pose.orientation))
    return State(*place, twist.linear.x, twist.linear.y, twist.angular.z)

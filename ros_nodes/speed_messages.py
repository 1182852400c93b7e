"""A speed and a steering angle as the messages that robots take, and back."""

import math
from typing import Any

from geometry_msgs.msg import Twist, TwistStamped
from std_msgs.msg import Header

from iliar.config.ros import NodeConfig
from iliar.control.speed_commands import SpeedCommand
from iliar.errors import UserError


class SpeedMessages:
    """For every `ros.command_type` but `pedals`."""

    def __init__(self, config: NodeConfig) -> None:
        self._vehicle, self._type = config.vehicle, config.ros.command_type
        self.kind: Any = Twist if self._type == "twist" else TwistStamped
        self.topic = config.ros.command_topic or "/cmd_vel"
        if self._type == "ackermann":
            try:
                from ackermann_msgs.msg import AckermannDriveStamped
            except ModuleNotFoundError as error:
                raise UserError(
                    "ros.command_type=ackermann needs ackermann_msgs; install it with "
                    "`apt install ros-$ROS_DISTRO-ackermann-msgs`."
                ) from error
            self.kind, self.topic = AckermannDriveStamped, config.ros.command_topic or "/drive"

    def write(self, command: SpeedCommand, header: Header) -> Any:
        message = self.kind() if self._type == "twist" else self.kind(header=header)
        if self._type == "ackermann":
            message.drive.speed = command.speed_mps
            message.drive.steering_angle = self._vehicle.to_road_wheel_rad(command.steering_rad)
        else:
            twist = message if self._type == "twist" else message.twist
            twist.linear.x = command.speed_mps
            twist.angular.z = self._vehicle.yaw_rate_radps(*command)
        return message

    def read(self, message: Any) -> SpeedCommand:
        if self._type == "ackermann":
            road_wheel_rad, speed_mps = message.drive.steering_angle, message.drive.speed
        else:
            twist = message if self._type == "twist" else message.twist
            speed_mps = twist.linear.x
            curvature_per_m = twist.angular.z / speed_mps if speed_mps else 0.0
            road_wheel_rad = math.atan(self._vehicle.wheelbase_m * curvature_per_m)
        return SpeedCommand(self._vehicle.to_steering_rad(road_wheel_rad), speed_mps)

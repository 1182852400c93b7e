"""Moving the car by its joints, and reading its state."""

import math
from typing import Any

from gz.math import Pose3d, Vector2d, Vector3d
from gz.sim import Joint, Link, Model, World, world_entity

from . import Iterations

# A wheel's motor and brake let go beyond this slip, like traction control and ABS.
MAX_SLIP_SHARE = 0.1
MAX_SLIP_RADPS = 1.0
FALLEN_WHEEL_RADII = 30


class Car:
    def __init__(self, ecm: Any, name: str, radius_m: float, wheels: list[list[Any]]) -> None:
        self._ecm, self._radius_m = ecm, radius_m
        self._model = Model(World(world_entity(ecm)).model_by_name(ecm, name))
        self._body = Link(self._model.canonical_link(ecm))
        self._body.enable_velocity_checks(ecm, True)
        self._axles = [(self._joint(f"{wheel}_axle"), x_m, y_m) for wheel, x_m, y_m, _ in wheels]
        self._steering = [self._joint(f"{wheel}_steering") for wheel, *_, has in wheels if has]
        for joint in self._steering:
            joint.enable_position_check(ecm, True)

    def _joint(self, name: str) -> Any:
        return Joint(self._model.joint_by_name(self._ecm, name))

    def state(self) -> list[float]:
        pose = self._body.world_pose(self._ecm)
        if pose.z() < -FALLEN_WHEEL_RADII * self._radius_m:
            raise RuntimeError("the car fell: the world needs solid ground at height 0")
        velocity = pose.rot().rotate_vector_reverse(self._body.world_linear_velocity(self._ecm))
        yaw_radps = self._body.world_angular_velocity(self._ecm).z()
        return [pose.x(), pose.y(), pose.yaw(), velocity.x(), velocity.y(), yaw_radps]

    def place(self, state: list[float]) -> Iterations:
        ecm, (x_m, y_m, heading_rad, speed_mps, lateral_mps, yaw_radps) = self._ecm, state
        # First above the spot: velocities are given in the car's frame, which has to turn before
        # them, and a paused Gazebo does not report a move to where the last pause saw the car.
        self._model.set_world_pose_cmd(ecm, Pose3d(x_m, y_m, 1, 0, 0, heading_rad))
        yield
        self._model.set_world_pose_cmd(ecm, Pose3d(x_m, y_m, 0, 0, 0, heading_rad))
        for joint in self._steering:
            joint.reset_position(ecm, [0.0])
            joint.reset_velocity(ecm, [0.0])
        for joint, _, left_m in self._axles:
            joint.reset_position(ecm, [0.0])
            joint.reset_velocity(ecm, [(speed_mps - yaw_radps * left_m) / self._radius_m])
        self._body.set_linear_velocity(ecm, Vector3d(speed_mps, lateral_mps, 0))
        self._body.set_angular_velocity(ecm, Vector3d(0, 0, yaw_radps))
        yield

    def act(
        self,
        step_s: float,
        angles_rad: list[float],
        drive_nm: float,
        resist_nm: float,
        drag_n: float,
    ) -> None:
        """The torques are for each wheel. `resist_nm` opposes any motion, and holds at rest."""
        ecm = self._ecm
        _, _, heading_rad, speed_mps, lateral_mps, yaw_radps = self.state()
        self._body.add_world_force(
            ecm, Vector3d(-drag_n * math.cos(heading_rad), -drag_n * math.sin(heading_rad), 0)
        )
        for joint, angle_rad in zip(self._steering, angles_rad, strict=True):
            joint.set_velocity(ecm, [(angle_rad - joint.position(ecm)[0]) / step_s])

        # A servo that strains towards a speed it cannot reach applies exactly its limit.
        direction = speed_mps if abs(speed_mps) > 1e-3 else drive_nm
        net_nm = drive_nm - math.copysign(resist_nm, direction)
        for joint, ahead_m, left_m in self._axles:
            hub_mps = complex(speed_mps - yaw_radps * left_m, lateral_mps + yaw_radps * ahead_m)
            rolling_radps = math.copysign(abs(hub_mps), speed_mps) / self._radius_m
            slip_radps = MAX_SLIP_SHARE * abs(rolling_radps) + MAX_SLIP_RADPS
            if abs(drive_nm) <= resist_nm and abs(rolling_radps) <= slip_radps:
                target_radps, limits_nm = 0.0, (drive_nm - resist_nm, drive_nm + resist_nm)
            else:
                target_radps = rolling_radps + math.copysign(slip_radps, net_nm)
                limits_nm = (min(net_nm, 0.0), max(net_nm, 0.0))
            joint.set_effort_limits(ecm, [Vector2d(*limits_nm)])
            joint.set_velocity(ecm, [target_radps])

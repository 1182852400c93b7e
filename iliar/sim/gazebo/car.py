"""The car in SDF: a rigid body on four driven wheels, the front two steered, with the cameras.

The model's origin is the middle of the rear axle, on the ground.
"""

import math
from typing import NamedTuple

import numpy as np

from iliar.camera.rig import Camera, Rig
from iliar.errors import UserError
from iliar.sim.gazebo.sdf import CAR_NAME, words
from iliar.vehicle.messages import State
from iliar.vehicle.parameters import GRAVITY_MPS2, Vehicle

WHEEL_MASS_SHARE = 0.005
KNUCKLE_MASS_SHARE = 0.005
VIEW_RANGE_M = 300.0
# Softer front tyres make the car understeer, as road cars do.
FRONT_COMPLIANCE = 1.1
UNSEEN_BY_CAMERAS = 0x8  # a visibility flag
# The middle and size of each box, in wheelbases, tracks and wheel radii, and its colour.
BODYWORK = {
    "body": ((0.5, 0, 1.7), (1.55, 0.9, 1.8), "0.1 0.25 0.7"),
    "cabin": ((0.35, 0, 3.2), (0.8, 0.8, 1.2), "0.1 0.12 0.16"),
}


class Wheel(NamedTuple):
    name: str
    x_m: float
    y_m: float
    steered: bool

    def angle_rad(self, curvature_per_m: float) -> float:
        """Ackermann steering: all four wheels circle one point."""
        return math.atan2(self.x_m * curvature_per_m, 1 - self.y_m * curvature_per_m)


def wheels(vehicle: Vehicle) -> list[Wheel]:
    return [
        Wheel(f"{axle}_{side}", x_m, y_m, axle == "front")
        for axle, x_m in (("front", vehicle.wheelbase_m), ("rear", 0.0))
        for side, y_m in (("left", vehicle.track_m / 2), ("right", -vehicle.track_m / 2))
    ]


def check(vehicle: Vehicle) -> None:
    if vehicle.max_yaw_rate_radps is not None:
        raise UserError("Gazebo's car steers, and is no differential drive; use sim=builtin.")
    if vehicle.min_turn_radius_m <= vehicle.track_m / 2:
        raise UserError(
            "Gazebo's car cannot turn about a point between its wheels; "
            "lower vehicle.max_steering_rad, or use sim=builtin."
        )


def car_model(vehicle: Vehicle, rig: Rig, start: State) -> str:
    length_m, width_m, radius_m = vehicle.wheelbase_m, vehicle.track_m, vehicle.wheel_radius_m
    body_kg = vehicle.mass_kg * (1 - 4 * WHEEL_MASS_SHARE - 2 * KNUCKLE_MASS_SHARE)
    # Half the mass is on each axle, and it sits too low for the car to tip over.
    front_share = 2 * (WHEEL_MASS_SHARE + KNUCKLE_MASS_SHARE)
    middle_m = (0.5 - front_share) * vehicle.mass_kg * length_m / body_kg
    roll_kgm2, yaw_kgm2 = body_kg * width_m**2 / 12, body_kg * length_m**2 / 4
    return f"""
    <model name="{CAR_NAME}" canonical_link="base_footprint">
      <pose>{start.x_m} {start.y_m} 0 0 0 {start.heading_rad}</pose>
      <link name="base_footprint">
        {_inertial(body_kg, (roll_kgm2, yaw_kgm2, yaw_kgm2), middle_m, min(radius_m, width_m / 4))}
        {_bodywork(np.array([length_m, width_m, radius_m]))}
        {"".join(_camera(camera, rig) for camera in rig.cameras)}
      </link>
      {"".join(_wheel(wheel, vehicle) for wheel in wheels(vehicle))}
      <plugin filename="gz-sim-wheel-slip-system" name="gz::sim::systems::WheelSlip">
        {"".join(_tyre(wheel, vehicle) for wheel in wheels(vehicle))}
      </plugin>
    </model>"""


def _wheel(wheel: Wheel, vehicle: Vehicle) -> str:
    radius_m, wheel_kg = vehicle.wheel_radius_m, WHEEL_MASS_SHARE * vehicle.mass_kg
    place = f"{wheel.x_m} {wheel.y_m} {radius_m}"
    moments_kgm2 = (0.4 * wheel_kg * radius_m**2,) * 3
    tyre = f"<cylinder><radius>{radius_m}</radius><length>{0.7 * radius_m}</length></cylinder>"
    hub, knuckle = "base_footprint", ""
    if wheel.steered:
        hub = f"{wheel.name}_knuckle"
        knuckle = f"""
        <link name="{hub}">
          <pose>{place} 0 0 0</pose>
          {_inertial(KNUCKLE_MASS_SHARE * vehicle.mass_kg, moments_kgm2)}
        </link>
        {_joint(f"{wheel.name}_steering", "base_footprint", hub, "0 0 1")}"""
    # A sphere touches the ground at one point, where a cylinder's contacts would come and go.
    return f"""{knuckle}
    <link name="{wheel.name}">
      <pose>{place} {-math.pi / 2} 0 0</pose>
      {_inertial(wheel_kg, moments_kgm2)}
      <collision name="tyre">
        <geometry><sphere><radius>{radius_m}</radius></sphere></geometry>
        <surface><friction><ode><fdir1>0 0 1</fdir1></ode></friction></surface>
      </collision>
      {_visual("tyre", "0 0 0", tyre, "0.05 0.05 0.05")}
    </link>
    {_joint(f"{wheel.name}_axle", hub, wheel.name, "0 0 1")}"""


def _tyre(wheel: Wheel, vehicle: Vehicle) -> str:
    compliance = 1 / vehicle.cornering_stiffness_per_rad
    lateral = compliance * (FRONT_COMPLIANCE if wheel.steered else 1)
    return f"""
    <wheel link_name="{wheel.name}">
      <slip_compliance_lateral>{lateral}</slip_compliance_lateral>
      <slip_compliance_longitudinal>{compliance}</slip_compliance_longitudinal>
      <wheel_normal_force>{vehicle.mass_kg * GRAVITY_MPS2 / 4}</wheel_normal_force>
      <wheel_radius>{vehicle.wheel_radius_m}</wheel_radius>
    </wheel>"""


def _camera(camera: Camera, rig: Rig) -> str:
    name, forward_m, left_m, height_m, yaw_rad, pitch_rad, roll_rad, *_ = camera
    return f"""
    <sensor name="{name}" type="camera">
      <pose>{forward_m} {left_m} {height_m} {roll_rad} {pitch_rad} {yaw_rad}</pose>
      <topic>/{CAR_NAME}/{name}/image</topic>
      <camera>
        <triggered>true</triggered>
        <trigger_topic>/{CAR_NAME}/trigger</trigger_topic>
        <horizontal_fov>{math.radians(rig.field_of_view_deg)}</horizontal_fov>
        <image>
          <width>{rig.width_px}</width><height>{rig.height_px}</height>
          <anti_aliasing>1</anti_aliasing>
        </image>
        <clip><near>{rig.height_m / 10}</near><far>{VIEW_RANGE_M}</far></clip>
        <visibility_mask>{UNSEEN_BY_CAMERAS - 1}</visibility_mask>
      </camera>
    </sensor>"""


def _joint(name: str, parent: str, child: str, axis: str) -> str:
    return f"""
    <joint name="{name}" type="revolute">
      <parent>{parent}</parent><child>{child}</child><axis><xyz>{axis}</xyz></axis>
    </joint>"""


def _inertial(
    mass_kg: float, moments_kgm2: tuple[float, ...], x_m: float = 0, z_m: float = 0
) -> str:
    xx, yy, zz = moments_kgm2
    return f"""
    <inertial>
      <pose>{x_m} 0 {z_m} 0 0 0</pose>
      <mass>{mass_kg}</mass>
      <inertia><ixx>{xx}</ixx><iyy>{yy}</iyy><izz>{zz}</izz></inertia>
    </inertial>"""


def _bodywork(scale_m: np.ndarray) -> str:
    visuals = ""
    for name, (middle, size, rgb) in BODYWORK.items():
        box = f"<box><size>{words(scale_m * size)}</size></box>"
        visuals += _visual(name, words(scale_m * middle), box, rgb)
    return visuals


def _visual(name: str, place: str, geometry: str, rgb: str) -> str:
    return f"""
    <visual name="{name}">
      <pose>{place} 0 0 0</pose>
      <geometry>{geometry}</geometry>
      <material><ambient>{rgb}</ambient><diffuse>{rgb}</diffuse></material>
      <visibility_flags>{UNSEEN_BY_CAMERAS}</visibility_flags>
    </visual>"""

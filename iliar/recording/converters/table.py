"""A table of a drive, which names images or lies beside a video. Columns are found by name."""

import math
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from iliar import columns as known
from iliar.columns import Columns, Quantity
from iliar.errors import UserError
from iliar.recording.converters import base
from iliar.recording.converters.settings import Conversion
from iliar.recording.plausibility import MAX_LOCK_SHARE, check_steering
from iliar.tables import EMPTY_CELLS, to_number
from iliar.vehicle.parameters import Vehicle

LIMIT_MB = 512
MIN_RATE_HZ, MAX_RATE_HZ = 1.9, 5000.0
FILE = "(image|img|cam(era)?|file|name|path|picture|photo)*"
QUANTITIES = {
    "time": known.TIME_COLUMN,
    "frame": Quantity("frame", "frame(n|no|nr|num|number|id|idx|index)?"),
    "centre": Quantity("image", f"{FILE}(cent(er|re)|front|forward|middle|image|img|file){FILE}"),
    "left": Quantity("left", f"{FILE}left{FILE}"),
    "right": Quantity("right", f"{FILE}right{FILE}"),
    "steering": known.STEERING_COLUMN,
    "road_wheel": known.ROAD_WHEEL_COLUMN,
    "throttle": Quantity("throttle", "(user)?(throttle|gas|accelerator)(cmd|pedal)?", known.SHARE),
    "brake": Quantity("brake", "(brake|break|braking)(cmd|pedal)?", {"nm": 1.0, **known.SHARE}),
    "speed": known.SPEED_COLUMN,
    "cte": Quantity("cte_m", "cte|crosstrackerror", known.LENGTH),
    "reverse": Quantity("reverse", "(is|in)?revers(e|ing)"),
    "gear": Quantity("gear", "gear"),
    "x": Quantity("x_m", "(pos|position)?x", known.LENGTH),
    "y": Quantity("y_m", "(pos|position)?y", known.LENGTH),
    "heading": Quantity("heading_rad", "heading|yaw", known.ANGLE),
    # Known to be none of the above.
    "other": Quantity(
        "unused",
        "i|n|no|id|idx|index|row|seq|lap|z(m)?|width|height|(lat|lon|lng|alt).*"
        "|.*(torque|yawrate|gyro|accel[xyz]|acceleration|rpm).*",
    ),
}
POSE_ROLES = ("x", "y", "heading")


class Log(NamedTuple):
    """A table's values in our units, one for each row. NaN is not known."""

    measurements: np.ndarray  # (rows, 5): steering, throttle, brake, speed and CTE
    poses: np.ndarray  # (rows, 3)
    reversing: np.ndarray
    garbled: np.ndarray  # a cell holds something other than a number
    scales: dict[str, float]
    roles: list[str]  # of the columns that were used

    @property
    def has_speed(self) -> bool:
        return bool(np.isfinite(self.measurements[:, 3]).any())


def open_table(path: Path, conversion: Conversion) -> Columns:
    return Columns(path, LIMIT_MB, QUANTITIES, conversion.columns, base.COLUMNS_KEY)


def si_scales(columns: Columns, conversion: Conversion, vehicle: Vehicle) -> dict[str, float]:
    """For a table in the units that its header names, or else in ours."""
    at_road_wheel = "road_wheel" in columns and "steering" not in columns
    unit_size = columns["road_wheel" if at_road_wheel else "steering"].unit_size or 1.0
    ratio = vehicle.steering_ratio if at_road_wheel else 1.0
    if "speed" not in columns and conversion.speed_mps is None:
        columns.refuse_unknown_numbers("speed")
    return {"steering": unit_size * ratio * conversion.steering_scale, "speed": 1.0}


def read_log(columns: Columns, scales: dict[str, float], vehicle: Vehicle) -> Log:
    """`scales` has the steering's, and the speed's for when its name gives no unit."""
    rows = columns.table.rows
    garbled, roles, scales = np.zeros(len(rows), bool), [], dict(scales)

    def read(role: str) -> np.ndarray:
        if role not in columns:
            return np.full(len(rows), math.nan)
        roles.append(role)
        cells = [row.cell(columns[role].position) for row in rows]
        values = np.array([to_number(cell) for cell in cells], float)
        garbled[np.isnan(values) & [cell.lower() not in EMPTY_CELLS for cell in cells]] = True
        return values

    def unit_size(role: str, default: float = 1.0) -> float:
        return (columns[role].unit_size if role in columns else None) or default

    steering = read("steering" if "steering" in columns else "road_wheel")
    throttle, brake, speed, cte = map(read, ("throttle", "brake", "speed", "cte"))
    in_nm = unit_size("brake", 0.0) == 1.0
    scales |= {
        "throttle": unit_size("throttle"),
        "brake": 1.0 if in_nm else unit_size("brake") * vehicle.max_brake_nm,
        "speed": unit_size("speed", scales["speed"]),
    }
    measurements = np.c_[steering, throttle, brake, speed, cte]
    names = ("steering", "throttle", "brake", "speed")
    measurements *= [*(scales[name] for name in names), unit_size("cte")]
    for place, full in ((1, 1.0), (2, math.inf if in_nm else vehicle.max_brake_nm)):
        if np.nanmax(np.abs(measurements[:, place]), initial=0.0) > MAX_LOCK_SHARE * full:
            raise UserError(
                f"{columns.path}: the {names[place]} goes beyond 1; give it as a share, or name "
                f"its unit, as in '{names[place]}_percent'."
            )
    poses = np.full((len(rows), 3), math.nan)
    if all(role in columns for role in POSE_ROLES):
        poses = np.column_stack([read(role) * unit_size(role) for role in POSE_ROLES])
        _check_headings(columns, poses)
    reversing = _reversing(columns)
    roles += [role for role in ("reverse", "gear") if role in columns]
    return Log(measurements, poses, reversing, garbled, scales, roles)


def check_log(columns: Columns, log: Log, conversion: Conversion, vehicle: Vehicle) -> None:
    steering_rad, speed_mps = log.measurements[:, 0], log.measurements[:, 3]
    if conversion.speed_mps is not None:
        speed_mps = np.nan_to_num(speed_mps, nan=conversion.speed_mps)
    scale = conversion.steering_scale
    check_steering(str(columns.path), steering_rad, speed_mps, vehicle, base.SCALE_KEY, scale)


def row_times_s(columns: Columns) -> np.ndarray:
    times_s = columns.times_s("time")
    steps_s = np.diff(times_s)
    if (steps_s < 0).any():
        line = columns.table.rows[int((steps_s < 0).argmax()) + 1].line
        raise UserError(
            f"{columns.path}, line {line}: the time goes back; sort the rows by time, or give "
            "each drive its own table."
        )
    rate_hz = base.rate_of(times_s).get(base.RATE_KEY, 0.0)
    if len(steps_s) and not MIN_RATE_HZ <= rate_hz <= MAX_RATE_HZ:
        raise UserError(
            f"{columns.path} has {rate_hz:g} distinct times a second, which is too few or too "
            "many for driving; name the time's unit, as in 'time_ms'."
        )
    return times_s


def describe(columns: Columns, log: Log, other_roles: list[str]) -> str:
    """Also says which units were taken on trust."""
    text = columns.describe(other_roles + log.roles)
    units = {"steering": "radians at the steering wheel", "speed": "m/s"}
    unnamed = (
        f"{role} taken as {unit}"
        for role, unit in units.items()
        if role in columns and not columns[role].unit_size
    )
    return ", ".join([text, *unnamed])


def _reversing(columns: Columns) -> np.ndarray:
    reversing = np.zeros(len(columns.table.rows), bool)
    # A gear of 1 is reverse on the audibot and first in other cars, so it says nothing.
    for role, pattern in (("reverse", r"1([.,]0+)?|true|yes"), ("gear", r"-1([.,]0+)?|r|reverse")):
        if role in columns:
            cells = (row.cell(columns[role].position).lower() for row in columns.table.rows)
            reversing |= [bool(re.fullmatch(pattern, cell)) for cell in cells]
    return reversing


def _check_headings(columns: Columns, poses: np.ndarray) -> None:
    """A compass heading, or one in degrees, would bend every path label."""
    poses = poses[np.isfinite(poses).all(axis=1)]
    steps = np.diff(poses[:, 0] + 1j * poses[:, 1])
    forward = steps * np.exp(-1j * poses[1:, 2])
    # Doubling the angle makes driving in reverse agree too.
    if (np.abs(steps) * np.cos(2 * np.angle(forward))).sum() < 0.7 * np.abs(steps).sum():
        raise UserError(
            f"{columns.path}: '{columns['heading'].name}' is not the direction in which x and y "
            "move; give it anticlockwise from the x axis and name its unit, or leave it out with "
            f"'{base.COLUMNS_KEY}=[{columns['heading'].position + 1}:unused]'."
        )

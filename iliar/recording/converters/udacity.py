"""What is particular to the `driving_log.csv` of Udacity's simulator."""

import math
import re
from datetime import UTC, datetime

import numpy as np

from iliar.columns import Columns, simplified
from iliar.errors import UserError
from iliar.recording.converters import base, table
from iliar.recording.converters.settings import Conversion
from iliar.tables import is_image_name, to_number
from iliar.vehicle.parameters import Vehicle

KIND = "udacity"
MPS_PER_MPH = 0.44704
VALUES = ("steering", "throttle", "brake", "speed")
STAMP = re.compile(r"(\d{4})_(\d\d)_(\d\d)_(\d\d)_(\d\d)_(\d\d)_(\d{3})")
MAX_TURNAROUND_MPS = 2.0


def is_udacity(columns: Columns, cameras: dict[str, int]) -> bool:
    """A table that names its steering's unit is believed, whatever else it looks like."""
    if "road_wheel" in columns or any(each.unit_size for each in columns.candidates("steering")):
        return False
    first_image = columns.table.rows[0].cell(cameras["centre"])
    is_named_so = "driving_log" in columns.path.name.lower()
    return (
        is_named_so or len(cameras) == 3 or bool(re.search("center_" + STAMP.pattern, first_image))
    )


def read_log(
    columns: Columns, cameras: dict[str, int], conversion: Conversion, vehicle: Vehicle
) -> table.Log:
    by_position = _assign_unnamed(columns, cameras)
    steering = columns["steering"].position
    for role in VALUES[1:]:
        if role not in columns:
            columns.refuse_unknown_numbers(role)
    scales = {"steering": base.lock_scale_rad(conversion, vehicle), "speed": MPS_PER_MPH}
    for row in columns.table.rows:
        if len(row.cells) == columns.table.column_count and is_image_name(
            row.cell(cameras["centre"])
        ):
            share = to_number(row.cell(steering)) or 0.0
            base.check_lock_share(share, f"{columns.path}, line {row.line}")
    log = table.read_log(columns, scales, vehicle)
    _, throttle, brake_nm, speed_mps, _ = log.measurements.T
    # The simulator's pedals are never negative, so such a column may be the steering.
    if by_position and ((throttle < 0).any() or (brake_nm < 0).any()):
        raise _not_in_order(columns, "its throttle or brake would be negative")
    return log._replace(reversing=log.reversing | _reversing(throttle, brake_nm, speed_mps))


def times_s(image_names: list[str]) -> np.ndarray | None:
    """The simulator names each image by its time. None if most of these are named otherwise."""
    times = np.array([_time_s(name) for name in image_names])
    known = np.flatnonzero(np.isfinite(times))
    if len(known) <= len(times) / 2:
        return None
    return np.interp(np.arange(len(times)), known, times[known])


def _time_s(image_name: str) -> float:
    try:
        year, month, day, hour, minute, second, milli = map(int, STAMP.findall(image_name)[-1])
        return datetime(year, month, day, hour, minute, second, 1000 * milli, UTC).timestamp()
    except (IndexError, ValueError):
        return math.nan


def _assign_unnamed(columns: Columns, cameras: dict[str, int]) -> bool:
    """Take the simulator's order, where names are missing or repeated and none contradicts it."""
    places = list(range(max(cameras.values()) + 1, columns.table.column_count))
    names = [simplified(columns.names[place]) for place in places]
    named = [place for place, name in zip(places, names, strict=True) if names.count(name) == 1]
    is_mapped = "steering" in columns and not columns.table.header
    if len(named) == len(places) or (is_mapped and len(places) != len(VALUES)):
        return False
    if len(places) != len(VALUES):
        if columns.table.header:
            return False
        raise _not_in_order(columns, f"it has {len(places)} values after its images")
    for role, place in zip(VALUES, places, strict=True):
        if place in named and place not in [column.position for column in columns.candidates(role)]:
            return False
    columns.assign(dict(zip(VALUES, places, strict=True)))
    return True


def _not_in_order(columns: Columns, reason: str) -> UserError:
    return UserError(
        f"{columns.path} does not name its columns, and {reason}, so they may not be steering, "
        "throttle, brake and speed; add a header, and with decimal commas separate the columns "
        "by ';' or ', '."
    )


def _reversing(throttle: np.ndarray, brake_nm: np.ndarray, speed_mps: np.ndarray) -> np.ndarray:
    """The speed has no sign, and the brake key reverses once the car has stopped.

    So the car reverses from when it gathers speed on the brake until it does so on the throttle.
    """
    reversing = np.zeros(len(speed_mps), bool)
    for row in range(1, len(speed_mps)):
        reversing[row] = reversing[row - 1]
        if speed_mps[row] > speed_mps[row - 1] + 0.01:
            if throttle[row] > 0:
                reversing[row] = False
            elif brake_nm[row] > 0 and speed_mps[row - 1] < MAX_TURNAROUND_MPS:
                reversing[row] = True
    return reversing

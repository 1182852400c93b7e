"""Centre-line CSV files, with or without widths."""

import re
from pathlib import Path

import numpy as np

from iliar.columns import ANGLE, LENGTH, Columns, Quantity, simplified
from iliar.errors import UserError
from iliar.road.driven_line import first_lap, without_standstills
from iliar.road.fit import fit_road
from iliar.road.path import STANDARD_WIDTH_M, Road

LIMIT_MB = 32
HEADER_ADVICE = "add a header such as 'x_m,y_m,width_m' or 'x_m,y_m,w_tr_right_m,w_tr_left_m'"
UNNAMED_COLUMNS = {2: ["x", "y"], 4: ["x", "y", "right", "left"]}
MIN_EXTENT_M = 0.3
MAX_SIDE_RATIO = 3.0
EARTH_RADIUS_M, EARTH_ECCENTRICITY_SQUARED = 6_378_137.0, 6.69438e-3  # WGS 84

POSITION = (
    "(pos|position|pose|field|cent(er|re)|line|ref|world|map|global|local|utm|enu|gps|path|track"
    "|road|way|point|wp|coord(inate)?)*"
)
WIDTH = "(w|width|wtr|d|dist|distance|to|half|track|road|lane|edge|border|bound(ary)?|margin)*"
QUANTITIES = {
    "x": Quantity("x_m", f"{POSITION}(p?x|east(ing)?){POSITION}", LENGTH),
    "y": Quantity("y_m", f"{POSITION}(p?y|north(ing)?){POSITION}", LENGTH),
    "latitude": Quantity("latitude_deg", f"{POSITION}lat(itude)?", ANGLE),
    "longitude": Quantity("longitude_deg", f"{POSITION}(lon|lng|long(itude)?)", ANGLE),
    "width": Quantity("width_m", "(track|road|lane|total|full)*(width|w)", LENGTH),
    "half_width": Quantity("half_width_m", "(track|road|lane)?half(track|road)?(width|w)", LENGTH),
    "left": Quantity("width_left_m", f"{WIDTH}left{WIDTH}|(w|width|wtr|d)l", LENGTH),
    "right": Quantity("width_right_m", f"{WIDTH}right{WIDTH}|(w|width|wtr|d)r", LENGTH),
    "height": Quantity("z_m", f"{POSITION}(p?z|up|height|ele(v|vation)?|alt(itude)?)", LENGTH),
    # What racelines and logs also hold, and is known to be no width.
    "other": Quantity(
        "unused",
        "(i|n|no|nr|id|idx|index|point|seq|lap|sector|t|s|dist|distance|station|v|v[xyz]|a[xyz]"
        "|q[xyzw]|k|psi|theta|phi)(m|s|ms|mps2?|rad|deg|kmh|kph|mph)?|.*(time|stamp|speed|vel|acc"
        "|yaw|pitch|roll|heading|bearing|course|orientation|quat|kappa|curvature|bank|slope|steer"
        "|throttle|brake|flag).*",
    ),
}


def read_csv_road(path: Path, default_width_m: float = STANDARD_WIDTH_M) -> tuple[Road, str]:
    """The road, and what it was read from."""
    columns = Columns(path, LIMIT_MB, QUANTITIES)
    if not columns.table.header:
        _assign_unnamed(columns)
    xy_m, position_roles = _positions_m(columns)
    left_m, right_m, width_roles = _widths_m(columns, default_width_m)
    points = np.column_stack(np.broadcast_arrays(*xy_m.T, left_m, right_m))
    points = without_standstills(points)
    lap = first_lap(points)
    points, closed = (points, None) if lap is None else (lap, True)
    road = fit_road(points[:, :2], points[:, 2], points[:, 3], path.stem, closed)
    source = columns.describe(position_roles + width_roles)
    if lap is not None:
        source += ", up to where it passes its start"
    return road, source if width_roles else f"{source}; that width is only the default"


def _assign_unnamed(columns: Columns) -> None:
    table = columns.table
    count = table.column_count
    if count not in UNNAMED_COLUMNS:
        raise UserError(
            f"{table.path} has {count} unnamed columns, which is ambiguous; {HEADER_ADVICE}."
        )
    columns.assign({role: index for index, role in enumerate(UNNAMED_COLUMNS[count])})
    if count == 4 and not _are_widths(*(table.numbers(index) for index in range(count))):
        raise UserError(
            f"{table.path} has no header, and its columns 3 and 4 do not look like positive "
            f"widths to the right and left; {HEADER_ADVICE}."
        )


def _are_widths(x: np.ndarray, y: np.ndarray, *sides: np.ndarray) -> bool:
    """Other tools put a height, a heading or a speed there."""
    narrow, wide = sorted(float(np.median(side)) for side in sides)
    if min(side.min() for side in sides) <= 0 or wide > MAX_SIDE_RATIO * narrow:
        return False
    heading_rad = np.angle(np.diff(x + 1j * y))

    def is_constant(angle_rad: np.ndarray) -> bool:
        return len(angle_rad) < 8 or abs(np.exp(1j * angle_rad).mean()) > 0.95

    return is_constant(heading_rad) or not any(
        is_constant(heading_rad - sign * size * side[:-1])
        for side in sides
        for sign in (1, -1)
        for size in ANGLE.values()
    )


def _positions_m(columns: Columns) -> tuple[np.ndarray, list[str]]:
    if "x" not in columns and ("latitude" in columns or "longitude" in columns):
        roles = ["latitude", "longitude"]
        return _projected_m(columns.path, *(_angles_rad(columns, role) for role in roles)), roles
    for name in columns.names:
        if "x" not in columns and re.search("pixel|px$", simplified(name)):
            raise UserError(
                f"{columns.path}: {name!r} is in pixels, whose size is unknown; multiply by the "
                "metres in a pixel, and name the columns 'x_m,y_m'."
            )
    xy_m = np.c_[columns.values("x"), columns.values("y")]
    extent_m = np.ptp(xy_m, axis=0).max()
    if 0 < extent_m < MIN_EXTENT_M:
        raise UserError(
            f"{columns.path} spans only {extent_m:.2g} m, so it may be in degrees; if it is, "
            "name the columns 'latitude_deg' and 'longitude_deg' in a header."
        )
    return xy_m, ["x", "y"]


def _angles_rad(columns: Columns, role: str) -> np.ndarray:
    angles = columns.values(role)
    return angles if columns[role].unit_size else np.radians(angles)


def _projected_m(path: Path, latitude_rad: np.ndarray, longitude_rad: np.ndarray) -> np.ndarray:
    """East and north of the first point, on a plane that touches the Earth at the circuit."""
    if np.abs(latitude_rad).max() > np.pi / 2 or np.abs(longitude_rad).max() > 2 * np.pi:
        raise UserError(f"{path} has a latitude or longitude off the Earth; give decimal degrees.")
    flattening = 1 - EARTH_ECCENTRICITY_SQUARED * np.sin(latitude_rad.mean()) ** 2
    east_radius_m = EARTH_RADIUS_M / np.sqrt(flattening)
    north_radius_m = east_radius_m * (1 - EARTH_ECCENTRICITY_SQUARED) / flattening
    east_rad = np.unwrap(longitude_rad) - longitude_rad[0]
    north_m = (latitude_rad - latitude_rad[0]) * north_radius_m
    return np.c_[east_rad * np.cos(latitude_rad) * east_radius_m, north_m]


def _widths_m(
    columns: Columns, default_m: float
) -> tuple[np.ndarray | float, np.ndarray | float, list[str]]:
    """To the left and to the right, and the quantities that gave them."""
    if "left" in columns or "right" in columns:
        return columns.values("left"), columns.values("right"), ["left", "right"]
    if "half_width" in columns:
        half_m = columns.values("half_width")
        return half_m, half_m, ["half_width"]
    if "width" not in columns:
        columns.refuse_unknown_numbers("width")
        return default_m / 2, default_m / 2, []
    names = {simplified(name) for name in columns.names}
    if simplified(columns["width"].name) == "w" and names & {"z", "qz"}:
        raise UserError(
            f"{columns.path}: beside 'z', the column 'w' may be part of a quaternion; in the "
            "header, name it 'width_m' if it is the road's width, and 'unused' if not."
        )
    half_m = columns.values("width") / 2
    return half_m, half_m, ["width"]

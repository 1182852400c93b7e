"""Commands and responses from a saved drive, a ROS bag or a CSV file."""

from pathlib import Path

import numpy as np

from iliar.analysis.drive_log import load_drives
from iliar.analysis.latency import Response
from iliar.errors import UserError
from iliar.recording.bags import is_bag, opened_bag, twist_of
from iliar.tables import (
    is_comment,
    number_at,
    read_lines,
    refuse_long_rows,
    refuse_mixed_decimal_marks,
    split_rows,
)

CSV_LIMIT_MB = 64
CSV_COLUMNS = ("time_s", "steering_rad", "speed_mps", "yaw_rate_radps")
UNKNOWN = ("", "nan")
MAX_MEDIAN_STEP_S = 0.5


def read_responses(path: Path, steering_topic: str, motion_topic: str) -> list[Response]:
    if is_bag(path):
        return [_read_bag(path, steering_topic, motion_topic)]
    if path.is_dir() or path.suffix.lower() == ".npz":
        return [Response.of(drive) for drive in load_drives(path)]
    return [_read_csv(path)]


def _read_csv(path: Path) -> Response:
    """A row may leave the steering empty, or the speed and yaw rate."""
    lines = read_lines(path, CSV_LIMIT_MB)
    start = next((i for i, line in enumerate(lines) if "steering_rad" in line.lower()), 0)
    delimiter = max(",;\t|", key=lines[start].count)
    rows = [row for row in split_rows(path, lines, delimiter) if row.line > start]
    rows = [row for row in rows if not is_comment(row) or row.line == start + 1]
    names = [cell.lower().strip("# ") for cell in rows[0].cells] if rows else []
    if wrong := [name for name in CSV_COLUMNS if names.count(name) != 1]:
        raise UserError(
            f"{path} needs exactly one column {wrong[0]}; give it the header "
            f"'{','.join(CSV_COLUMNS)}'."
        )
    body = rows[1:]
    refuse_mixed_decimal_marks(path, body)
    refuse_long_rows(path, body, len(names))
    columns = [names.index(name) for name in CSV_COLUMNS]
    table = np.array(
        [[number_at(path, row, column, UNKNOWN) for column in columns] for row in body]
    )
    table = table.reshape(-1, len(columns))
    return _response(path, table[:, :2], table[:, [0, 2, 3]])


def _read_bag(path: Path, steering_topic: str, motion_topic: str) -> Response:
    """Times are those at which the bag received each message, as a controller would have."""
    advice = (
        f"give a finished bag with a Float64 on {steering_topic} and a Twist or Odometry on "
        f"{motion_topic}"
    )
    commands, motion = [], []
    with opened_bag(path, advice) as reader:
        topics = sorted(reader.topics)
        for key, topic in (("steering_topic", steering_topic), ("motion_topic", motion_topic)):
            if topic not in topics:
                raise UserError(f"{path} has no {topic}; set {key}= to one of {topics}.")
        wanted = [c for c in reader.connections if c.topic in (steering_topic, motion_topic)]
        for connection, time_ns, raw in reader.messages(wanted):
            message = reader.deserialize(raw, connection.msgtype)
            time_s = (time_ns - reader.start_time) / 1e9
            if connection.topic == steering_topic:
                commands.append((time_s, float(message.data)))
            else:
                twist = twist_of(message)
                motion.append((time_s, twist.linear.x, twist.angular.z))
    return _response(path, np.reshape(commands, (-1, 2)), np.reshape(motion, (-1, 3)))


def _response(path: Path, commands: np.ndarray, motion: np.ndarray) -> Response:
    """Both are tables that start with the time."""
    columns: list[np.ndarray] = []
    for table, what in ((commands, "steering"), (motion, "speed and yaw rate")):
        known = table[np.isfinite(table).all(axis=1)]
        if len(known) < 2:
            raise UserError(f"{path} holds no {what} over time; log a drive of a minute or so.")
        columns += list(known[np.argsort(known[:, 0], kind="stable")].T)
    response = Response(*columns)
    if np.median(np.diff(response.time_s)) > MAX_MEDIAN_STEP_S:
        raise UserError(
            f"{path} has under {1 / MAX_MEDIAN_STEP_S:g} samples a second; log faster, and give "
            "times in seconds."
        )
    return response

"""A video, with its values in a table of the same name."""

import logging
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from iliar.camera.rig import Frames
from iliar.columns import Columns
from iliar.errors import UserError
from iliar.recording.chunk import Sample
from iliar.recording.converters import base, signals, table, video
from iliar.recording.converters.base import Converted, Request, Skipped, Source
from iliar.recording.converters.settings import Conversion
from iliar.vehicle.messages import Measurements

KIND = "video"
# Lengths that differ by more than this many frames or rows are reported.
LENGTH_TOLERANCE = 2.0

logger = logging.getLogger(__name__)


def read_video_table(columns: Columns, path: Path, request: Request) -> Source:
    conversion, setup = request.conversion, request.setup_for(KIND)
    scales = table.si_scales(columns, conversion, setup.vehicle)
    log = table.read_log(columns, scales, setup.vehicle)
    if log.garbled.any():
        line = columns.table.rows[log.garbled.argmax()].line
        raise UserError(
            f"{columns.path}, line {line}: a value is not a number; correct or empty it."
        )
    table.check_log(columns, log, conversion, setup.vehicle)
    timeline = video.read_timeline(path)
    count = len(timeline.times_s)
    # A header's count is exact only at a constant rate.
    missing = timeline.promised_count - count if timeline.has_constant_rate else 0
    if not setup.is_assumed(base.RATE_KEY):
        timeline = timeline._replace(times_s=np.arange(count) / setup.rate_hz)
    frame_s, row_s, matched_by = _common_clock(columns, timeline, conversion)
    _report_lengths(columns.path, path, frame_s, row_s)
    # Audio that outlasts the pictures also raises a header's count, but leaves no rows over.
    cut_off = missing if missing > LENGTH_TOLERANCE and row_s[-1] > frame_s[-1] + 0.2 else 0

    def at_frames(values: np.ndarray) -> np.ndarray:
        each = [signals.interpolated(row_s, v, frame_s, conversion.max_age_s) for v in values.T]
        return np.column_stack(each)

    poses = log.poses.copy()
    has_heading = np.isfinite(poses[:, 2])
    poses[has_heading, 2] = np.unwrap(poses[has_heading, 2])
    measurements, poses = at_frames(log.measurements), at_frames(poses)
    reversing = signals.nearest(row_s, log.reversing, frame_s, conversion.max_age_s) == 1
    wanted = np.isfinite(measurements[:, 0]) & ~reversing

    def frames() -> Iterator[Converted | Skipped]:
        images = video.read_jpegs(path, timeline, wanted, conversion.video_width_px)
        for index, image in enumerate(images):
            where = f"{path} at {timeline.times_s[index]:.2f} s"
            if not wanted[index]:
                reason = base.IN_REVERSE if reversing[index] else "no steering at that time"
                yield Skipped(reason, where, is_damage=False)
            elif image is None:
                yield Skipped("broken video frame", where)
            else:
                sample = Sample(Measurements(*measurements[index].tolist()), Frames(centre=image))
                yield Converted(sample, float(frame_s[index]), signals.as_pose(poses[index]))
        end = f"{path} at {timeline.times_s[-1]:.2f} s"
        yield from [Skipped("the video is cut off", end)] * cut_off

    clock = "time" if "time" in columns else "frame"
    understood = f"of {path.name} matched {matched_by}, {table.describe(columns, log, [clock])}"
    found = base.rate_of(frame_s)
    return Source(KIND, understood, count + cut_off, log.scales, frames(), log.has_speed, found)


def _common_clock(
    columns: Columns, timeline: video.Timeline, conversion: Conversion
) -> tuple[np.ndarray, np.ndarray, str]:
    """The times of the frames and of the rows on one clock, and how they were matched."""
    frame_s, row_count = timeline.times_s, len(columns.table.rows)
    if "time" not in columns:
        if conversion.video_start_s is not None:
            raise UserError(f"conversion.video_start_s needs a column time_s in {columns.path}.")
        if "frame" in columns:
            return frame_s, _times_of(_frame_numbers(columns), timeline), "by frame number"
        if row_count != len(frame_s):
            columns.refuse_unknown_numbers("time")
        if abs(row_count - len(frame_s)) > LENGTH_TOLERANCE:
            raise UserError(
                f"{columns.path} has {row_count} rows and its video {len(frame_s)} frames; add a "
                "column time_s or frame, so that they can be matched."
            )
        return frame_s, _times_of(np.arange(row_count), timeline), "row by row"

    row_s = table.row_times_s(columns)
    if conversion.video_start_s is not None:
        return frame_s + conversion.video_start_s, row_s, "by time"
    span_s = row_s[-1] - row_s[0]
    if row_count == len(frame_s) and timeline.has_constant_rate and (np.diff(row_s) > 0).all():
        # A logger writes a row with each frame, into a video whose rate is only nominal.
        if abs(span_s - frame_s[-1]) > max(LENGTH_TOLERANCE * timeline.step_s, 0.01 * span_s):
            logger.warning(
                "%s lasts %.1f s and its video %.1f s, but has a row for each frame, so they are "
                "paired in order. To match them by time, add conversion.video_start_s=%g.",
                *(columns.path, span_s, frame_s[-1], row_s[0]),
            )
        return row_s, row_s, "row by row"
    # A table's clock is the video's own if it starts within the video, unless it is as long.
    is_as_long = abs(span_s - frame_s[-1]) <= _tolerance_s(frame_s, row_s)
    starts_within = abs(row_s[0]) < frame_s[-1]
    if abs(row_s[0]) <= conversion.max_age_s or (starts_within and not is_as_long):
        return frame_s, row_s, "by time"
    return frame_s + row_s[0], row_s, "by time from the first row"


def _frame_numbers(columns: Columns) -> np.ndarray:
    numbers = columns.values("frame")
    if (np.diff(numbers) <= 0).any():
        raise UserError(f"{columns.path}: its frame numbers do not rise; sort the rows by them.")
    return numbers - 1 if numbers[0] == 1 else numbers


def _times_of(frame_numbers: np.ndarray, timeline: video.Timeline) -> np.ndarray:
    last = len(timeline.times_s) - 1
    within_s = np.interp(frame_numbers, np.arange(last + 1), timeline.times_s)
    return within_s + (frame_numbers - frame_numbers.clip(0, last)) * timeline.step_s


def _tolerance_s(frame_s: np.ndarray, row_s: np.ndarray) -> float:
    steps_s = [np.ptp(times_s) / max(len(times_s) - 1, 1) for times_s in (frame_s, row_s)]
    return LENGTH_TOLERANCE * float(max(steps_s))


def _report_lengths(table_path: Path, path: Path, frame_s: np.ndarray, row_s: np.ndarray) -> None:
    if np.abs(frame_s[[0, -1]] - row_s[[0, -1]]).max() > _tolerance_s(frame_s, row_s):
        logger.warning(
            "%s and %s disagree in length: %d rows from %.2f to %.2f s, and %d frames from %.2f "
            "to %.2f s. Only the part that they share is converted. If the video starts at "
            "another of the table's times, set conversion.video_start_s.",
            *(table_path, path.name, len(row_s), *row_s[[0, -1]], len(frame_s), *frame_s[[0, -1]]),
        )

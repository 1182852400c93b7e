"""A video file's frames and their times, through OpenCV's FFmpeg."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from iliar.camera import jpeg
from iliar.errors import UserError
from iliar.recording.converters import base

SUFFIXES = (".mp4", ".mov", ".m4v", ".mkv", ".avi", ".webm", ".mts", ".ts", ".mpg", ".h264")
OPENCV_ERRORS_ONLY = 2


class Timeline(NamedTuple):
    times_s: np.ndarray  # of the frames, from the first
    stamps_s: np.ndarray | None  # the same as the file gives them, if it does
    promised_count: int  # by the file's header, which for some formats is an estimate

    @property
    def step_s(self) -> float:
        return float(np.median(np.diff(self.times_s))) if len(self.times_s) > 1 else 0.0

    @property
    def has_constant_rate(self) -> bool:
        return bool(np.allclose(np.diff(self.times_s), self.step_s, rtol=0.1, atol=0.001))


def videos_beside(table: Path) -> list[Path]:
    beside = (table.with_suffix(form) for each in SUFFIXES for form in (each, each.upper()))
    # Where the file system ignores case, both forms are one file.
    return list({path.stat().st_ino: path for path in beside if path.is_file()}.values())


def read_timeline(path: Path) -> Timeline:
    # Listing the packets is a hundred times faster than decoding them, and mostly gives the same.
    for decode in (False, True):
        with _opened(path, decode) as video:
            stamps_s = np.sort(list(_grab_all(video)))
            rate_hz, count = video.get(cv2.CAP_PROP_FPS), round(video.get(cv2.CAP_PROP_FRAME_COUNT))
        has_stamps = bool((np.diff(stamps_s) > 0).all())
        if has_stamps and len(stamps_s) == count > 0 and stamps_s[0] == 0:
            break
    if not len(stamps_s):
        raise _unreadable(path)
    if not has_stamps:  # a raw stream
        return Timeline(np.arange(len(stamps_s)) / rate_hz, None, len(stamps_s))
    return Timeline(stamps_s - stamps_s[0], stamps_s, count)


def read_jpegs(
    path: Path, timeline: Timeline, wanted: np.ndarray, max_width_px: int
) -> Iterator[bytes | None]:
    """For each frame, a JPEG with square pixels; or None if it is not wanted, or is broken."""
    done = 0
    with _opened(path, decode=True) as video:
        wide, high = video.get(cv2.CAP_PROP_SAR_NUM), video.get(cv2.CAP_PROP_SAR_DEN)
        pixel_shape = wide / high if wide > 0 and high > 0 else 1.0
        if video.get(cv2.CAP_PROP_ORIENTATION_META) % 180:
            pixel_shape = 1 / pixel_shape
        for index, stamp_s in enumerate(_grab_all(video)):
            if timeline.stamps_s is not None:  # the decoder drops broken frames
                index = int(np.searchsorted(timeline.stamps_s, stamp_s - 1e-4))
            if not done <= index < len(wanted) or not wanted[index]:
                continue
            was_read, bgr = video.retrieve()
            if was_read:
                yield from [None] * (index - done)
                done = index + 1
                height_px, width_px = bgr.shape[0], bgr.shape[1] * pixel_shape
                shrink = min(max_width_px / width_px, 1.0)
                bgr = jpeg.resize(bgr, (round(height_px * shrink), round(width_px * shrink)))
                yield jpeg.encode(cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB), base.QUALITY)
    yield from [None] * (len(wanted) - done)


def _grab_all(video: cv2.VideoCapture) -> Iterator[float]:
    while video.grab():
        yield video.get(cv2.CAP_PROP_POS_MSEC) / 1000


@contextmanager
def _opened(path: Path, decode: bool) -> Iterator[cv2.VideoCapture]:
    # Both would print their own lines beside our one.
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
    # The OpenCV builds for NumPy 1 have this function at their top level.
    getattr(cv2.utils, "logging", cv2).setLogLevel(OPENCV_ERRORS_ONLY)
    # An absolute path cannot be taken for a URL.
    video = cv2.VideoCapture(
        str(path.resolve()), cv2.CAP_FFMPEG, [] if decode else [cv2.CAP_PROP_FORMAT, -1]
    )
    try:
        if not video.isOpened():
            raise _unreadable(path)
        video.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
        yield video
    finally:
        video.release()


def _unreadable(path: Path) -> UserError:
    return UserError(f"{path} is no video that can be read; save it again as H.264 in an MP4 file.")

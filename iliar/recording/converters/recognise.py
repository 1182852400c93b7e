"""Finds the recordings at or under a path, and tells which tool made each."""

from collections.abc import Callable, Iterator
from itertools import pairwise
from pathlib import Path

from iliar.errors import UserError
from iliar.recording.bags import is_bag
from iliar.recording.converters import video
from iliar.recording.converters.base import Request, Source
from iliar.recording.converters.donkeycar import is_tub, read_tub
from iliar.recording.converters.image_table import image_columns, read_image_table
from iliar.recording.converters.rosbag import read_bag
from iliar.recording.converters.table import open_table
from iliar.recording.converters.video_table import read_video_table

MAX_DEPTH = 3
TABLE_SUFFIXES = (".csv", ".tsv", ".txt")

Reader = Callable[[Path, Request], Source]


def find_sources(path: Path) -> list[tuple[Path, Reader]]:
    if not path.exists():
        raise UserError(f"source={path} does not exist; check the path.")
    if path.is_file() and (path.name in ("manifest.json", "metadata.yaml")):
        path = path.parent
    if path.is_file() and path.suffix.lower() in video.SUFFIXES:
        path = path.with_suffix(".csv")
        if not path.is_file():
            raise UserError(f"A video needs its steering in a table beside it; add {path}.")
    found = list(_search(path, MAX_DEPTH))
    if not found:  # a table of images, under any name
        tables = [path] if path.is_file() else sorted(path.glob("[!.]*.csv"))
        found = [(each, read_table) for each in tables if each.suffix.lower() in TABLE_SUFFIXES]
    if not found:
        raise UserError(
            f"source={path} holds nothing that iliar can convert; give a Udacity driving_log.csv, "
            "a Donkeycar version 2 tub, a ROS 1 or ROS 2 bag, a CSV file that names images or "
            "lies beside its video, or a folder of them, unpacked."
        )
    logs = [log for log, reader in found if reader is read_table and not video.videos_beside(log)]
    for log, other in pairwise(logs):
        # Usually an edited copy, whose frames would land on both sides of the validation split.
        if log.parent == other.parent:
            raise UserError(f"There are two logs, {log} and {other.name}; give one as source=.")
    return found


def read_table(path: Path, request: Request) -> Source:
    columns = open_table(path, request.conversion)
    if image_columns(columns):
        return read_image_table(columns, request)
    videos = video.videos_beside(path)
    if not videos:
        raise UserError(
            f"{path} names no images, and no video has its name; put the video beside it, as "
            f"{path.with_suffix('.mp4').name}."
        )
    if videos[1:]:
        raise UserError(f"{path} could belong to {videos[0].name} or {videos[1].name}; move one.")
    return read_video_table(columns, videos[0], request)


def _search(path: Path, depth: int) -> Iterator[tuple[Path, Reader]]:
    if is_bag(path):
        yield path, read_bag
    elif path.suffix.lower() in (".csv", ".tsv") and path.is_file():
        if "driving_log" in path.name.lower() or video.videos_beside(path):
            yield path, read_table
    elif path.is_dir() and is_tub(path):
        yield path, read_tub
    elif path.is_dir() and depth and path.name != "IMG":
        for child in sorted(path.glob("[!.]*")):
            yield from _search(child, depth - 1)

"""Finds the recordings at or under a path, and tells which tool made each."""

from collections.abc import Callable, Iterator
from itertools import pairwise
from pathlib import Path

from iliar.errors import UserError
from iliar.recording.bags import is_bag
from iliar.recording.converters.base import Source
from iliar.recording.converters.donkeycar import is_tub, read_tub
from iliar.recording.converters.rosbag import read_bag
from iliar.recording.converters.settings import Conversion
from iliar.recording.converters.udacity import is_udacity_log, read_udacity
from iliar.vehicle.parameters import Vehicle

MAX_DEPTH = 3

Reader = Callable[[Path, Conversion, Vehicle], Source]


def find_sources(path: Path) -> list[tuple[Path, Reader]]:
    if not path.exists():
        raise UserError(f"source={path} does not exist; check the path.")
    if path.is_file() and (path.name in ("manifest.json", "metadata.yaml")):
        path = path.parent
    found = list(_search(path, MAX_DEPTH))
    if not found:  # a log under another name
        tables = [path] if path.is_file() else sorted(path.glob("[!.]*.csv"))
        found = [
            (table, read_udacity)
            for table in tables
            if table.suffix.lower() in (".csv", ".tsv", ".txt")
        ]
    if not found:
        raise UserError(
            f"source={path} holds nothing that iliar can convert; give a Udacity driving_log.csv, "
            "a Donkeycar version 2 tub, a ROS 2 bag, or a folder of them, unpacked."
        )
    logs = [log for log, reader in found if reader is read_udacity]
    for log, other in pairwise(logs):
        # Usually an edited copy, whose frames would land on both sides of the validation split.
        if log.parent == other.parent:
            raise UserError(f"There are two logs, {log} and {other.name}; give one as source=.")
    return found


def _search(path: Path, depth: int) -> Iterator[tuple[Path, Reader]]:
    if is_bag(path):
        yield path, read_bag
    elif path.is_file() and is_udacity_log(path):
        yield path, read_udacity
    elif path.is_dir() and is_tub(path):
        yield path, read_tub
    elif path.is_dir() and depth and path.name != "IMG":
        for child in sorted(path.glob("[!.]*")):
            yield from _search(child, depth - 1)

"""The `.bin` chunk, as docs/formats.md specifies it."""

import math
import mmap
import struct
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import accumulate
from pathlib import Path
from typing import BinaryIO, NamedTuple

from iliar.camera.rig import Frames
from iliar.vehicle.messages import Measurements

UINT64 = struct.Struct("<Q")
SAMPLE_HEADER = struct.Struct("<6d3Q")
MAX_FRAMES = 100_000
MAX_STEERING_RAD = 1000.0
USUAL_FRAMES = 500

Buffer = bytes | mmap.mmap


class Sample(NamedTuple):
    measurements: Measurements
    frames: Frames


class Entry(NamedTuple):
    """A valid sample in a chunk."""

    position: int
    offset: int
    cameras: int
    checksum: int
    picture_checksum: int  # of the centre JPEG alone
    measurements: Measurements


class Damage(NamedTuple):
    """Frames from `position` on that cannot be used. A count of 0 is a fault that cost none."""

    position: int
    frame_count: int
    reason: str


class Contents(NamedTuple):
    frame_count: int  # valid or not
    entries: list[Entry]
    damage: list[Damage]


def pack_sample(sample: Sample) -> bytes:
    header = SAMPLE_HEADER.pack(*sample.measurements, *map(len, sample.frames))
    return b"".join([header, *sample.frames])


def pack_chunk(packed_samples: Sequence[bytes]) -> bytes:
    count = len(packed_samples)
    offsets = list(accumulate(map(len, packed_samples), initial=8 + 8 * count))[:count]
    return b"".join([struct.pack(f"<{count + 1}Q", count, *offsets), *packed_samples])


@contextmanager
def opened(path: Path) -> Iterator[Buffer]:
    with path.open("rb") as file:
        if path.stat().st_size == 0:
            yield b""
        else:
            with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
                yield data


def read_sample(file: BinaryIO, offset: int) -> Sample:
    """The sample at an offset that `scan` found valid."""
    file.seek(offset)
    *values, left, centre, right = SAMPLE_HEADER.unpack(file.read(SAMPLE_HEADER.size))
    return Sample(Measurements(*values), Frames(*map(file.read, (left, centre, right))))


def scan(data: Buffer, checksums: Sequence[int] | None = None) -> Contents:
    """Sort a chunk's frames into valid and damaged, trusting no number in it."""
    count, damage = _frame_count(data)
    if count is None:
        lost = len(checksums) if checksums is not None else USUAL_FRAMES
        return Contents(lost, [], [Damage(0, lost, "the frame count is missing or absurd")])
    if 8 + 8 * count > len(data):
        lost = len(checksums) if checksums is not None else count
        return Contents(lost, [], [Damage(0, lost, "the file ends inside its offset table")])

    entries: list[Entry] = []
    seen: set[int] = set()
    # Valid samples do not overlap, so a file that makes us read it many times over is damaged.
    budget = 4 * len(data)
    for position, offset in enumerate(struct.unpack_from(f"<{count}Q", data, 8)):
        try:
            if offset < 8 + 8 * count or offset in seen:
                raise ValueError("bad offset")
            measurements, cameras, end = _check_sample(data, offset)
            if (budget := budget - (end - offset)) < 0:
                raise ValueError("overlapping samples")
            checksum = zlib.crc32(data[offset:end])
            if checksums is not None and list(checksums[position : position + 1]) != [checksum]:
                raise ValueError("differs from the checksum in its sidecar")
        except ValueError as error:
            damage.append(Damage(position, 1, str(error)))
        else:
            seen.add(offset)
            *_, centre, right = SAMPLE_HEADER.unpack_from(data, offset)
            picture = zlib.crc32(data[end - right - centre : end - right])
            entries.append(Entry(position, offset, cameras, checksum, picture, measurements))

    if checksums is not None and len(checksums) > count:
        damage.append(Damage(count, len(checksums) - count, "listed in the sidecar but missing"))
        count = len(checksums)
    # Empty sides mean a car with one camera only if no other frame has them.
    if any(entry.cameras == 3 for entry in entries):
        damage += [
            Damage(entry.position, 1, "empty JPEG") for entry in entries if entry.cameras < 3
        ]
        entries = [entry for entry in entries if entry.cameras == 3]
    return Contents(count, entries, _merged(sorted(damage)))


def _frame_count(data: Buffer) -> tuple[int | None, list[Damage]]:
    if len(data) < 8:
        return None, []
    (count,) = UINT64.unpack_from(data)
    if len(data) >= 16:
        # The first sample normally starts where the table ends, which gives the count again.
        (first,) = UINT64.unpack_from(data, 8)
        implied = first // 8 - 1
        if implied != count and first % 8 == 0 and 0 < implied <= MAX_FRAMES and first < len(data):
            (last,) = UINT64.unpack_from(data, first - 8)
            if first + (implied - 1) * SAMPLE_HEADER.size <= last < len(data):
                return implied, [Damage(0, 0, f"the frame count reads {count}, not {implied}")]
    return (count if count <= MAX_FRAMES and (count or len(data) == 8) else None), []


def _check_sample(data: Buffer, offset: int) -> tuple[Measurements, int, int]:
    """The sample's measurements, number of cameras and end. Raises ValueError if it is damaged."""
    start = offset + SAMPLE_HEADER.size
    if start > len(data):
        raise ValueError("starts past the end of the file")
    *values, left, centre, right = SAMPLE_HEADER.unpack_from(data, offset)
    if start + left + centre + right > len(data):
        raise ValueError("runs past the end of the file")
    lengths = (left, centre, right) if left or right else (centre,)
    for length in lengths:
        if length == 0:
            raise ValueError("empty JPEG")
        if (
            data[start : start + 2] != b"\xff\xd8"
            or data.rfind(b"\xff\xd9", start, start + length) < 0
        ):
            raise ValueError("broken JPEG")
        start += length
    if not abs(values[0]) <= MAX_STEERING_RAD:
        raise ValueError("steering is NaN" if math.isnan(values[0]) else "steering is absurd")
    return Measurements(*values), len(lengths), start


def _merged(damage: list[Damage]) -> list[Damage]:
    runs: list[Damage] = []
    for item in damage:
        if runs and (runs[-1].position + runs[-1].frame_count, runs[-1].reason) == item[::2]:
            runs[-1] = Damage(
                runs[-1].position, runs[-1].frame_count + item.frame_count, item.reason
            )
        else:
            runs.append(item)
    return runs

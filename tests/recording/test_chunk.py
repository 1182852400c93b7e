import io
import math
import struct
import tracemalloc
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from iliar.camera.rig import Frames
from iliar.recording import chunk
from iliar.vehicle.messages import Measurements
from tests.chunks import foreign_chunk, sample

SAMPLES = [sample(number) for number in range(6)]
WHOLE = foreign_chunk(SAMPLES)
OFFSETS = struct.unpack_from("<6Q", WHOLE, 8)
CHECKSUMS = [zlib.crc32(chunk.pack_sample(each)) for each in SAMPLES]

jpegs = st.binary(max_size=40).map(lambda middle: b"\xff\xd8" + middle + b"\xff\xd9")
values = st.builds(Measurements, st.floats(-20, 20), *[st.floats(allow_nan=False)] * 5)
samples = st.builds(chunk.Sample, values, st.builds(Frames, jpegs, jpegs, jpegs))


def valid_samples(data, checksums=None):
    entries = chunk.scan(data, checksums).entries
    return {entry.position: chunk.read_sample(io.BytesIO(data), entry.offset) for entry in entries}


def patched(offset, content):
    return WHOLE[:offset] + content + WHOLE[offset + len(content) :]


@given(st.lists(samples, max_size=8))
def test_what_is_written_follows_the_layout_and_reads_back(written):
    data = chunk.pack_chunk([*map(chunk.pack_sample, written)])
    assert data == foreign_chunk(written)
    assert list(valid_samples(data).values()) == written
    assert chunk.scan(data).damage == []


@given(st.integers(0, len(WHOLE)))
def test_truncation_costs_only_what_was_cut(size):
    ends = [*OFFSETS[1:], len(WHOLE)]
    assert list(valid_samples(WHOLE[:size]).values()) == SAMPLES[: sum(end <= size for end in ends)]
    contents = chunk.scan(WHOLE[:size], CHECKSUMS)
    assert len(contents.entries) + sum(d.frame_count for d in contents.damage) == 6


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (patched(8 + 8 * 2, struct.pack("<Q", 2**63)), "past the end"),
        (patched(8 + 8 * 2, struct.pack("<Q", 3)), "bad offset"),
        (patched(8 + 8 * 2, struct.pack("<Q", OFFSETS[1])), "bad offset"),
        (patched(OFFSETS[2] + 56, struct.pack("<Q", 2**64 - 1)), "past the end"),
        (patched(OFFSETS[2] + 48, bytes(8)), "empty JPEG"),
        (patched(OFFSETS[2] + 72, b"junk"), "broken JPEG"),
        (patched(OFFSETS[2], struct.pack("<d", math.nan)), "NaN"),
        (foreign_chunk([*SAMPLES[:2], sample(2, cameras=1), *SAMPLES[3:]]), "empty JPEG"),
    ],
)
def test_one_fault_costs_one_frame(data, reason):
    ((position, count, told),) = chunk.scan(data).damage
    assert (position, count) == (2, 1) and reason in told
    assert valid_samples(data) == {n: each for n, each in enumerate(SAMPLES) if n != 2}


@pytest.mark.parametrize("count", [0, 2, 7, 2**60])
def test_a_wrong_count_costs_nothing(count):
    data = patched(0, struct.pack("<Q", count))
    assert list(valid_samples(data).values()) == SAMPLES
    assert "frame count" in chunk.scan(data).damage[0].reason


def test_only_a_nan_steering_is_damage():
    unknown = chunk.Sample(Measurements(0.5), SAMPLES[0].frames)
    assert len(valid_samples(foreign_chunk([unknown]))) == 1


def test_ten_thousand_mutations_give_no_crash_wrong_frame_or_large_allocation():
    rng = np.random.default_rng(0)
    fields = [*range(0, 56, 8), *(offset + 8 * i for offset in OFFSETS for i in range(9))]
    hurt = 0
    tracemalloc.start()
    for _ in range(10_000):
        data = bytearray(WHOLE)
        for _ in range(rng.integers(1, 4)):
            at, kind = int(rng.integers(len(data) + 1)), rng.integers(4)
            if kind == 0:
                at = rng.choice(fields)
                data[at : at + 8] = struct.pack("<Q", int(2 ** rng.uniform(0, 63)))
            elif kind == 1:
                data[at : at + 4] = rng.bytes(4)
            else:
                data[at:] = data[at + 50 :] if kind == 2 else b""
        valid_samples(bytes(data))
        checked = valid_samples(bytes(data), CHECKSUMS)
        assert all(SAMPLES[position] == each for position, each in checked.items())
        hurt += len(checked) < 6
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert hurt > 9000 and peak_bytes < 2**21

import resource
import subprocess
import sys
import threading
import time

import pytest

from iliar.errors import UserError
from iliar.recording.dataset import open_dataset
from iliar.recording.recorder import MAX_CHUNKS_WAITING, Recorder, RecorderSettings
from iliar.recording.sidecar import Origin
from tests.chunks import record, sample

# Forked from a small process, because starting Python a hundred times would take a minute.
KILLER = """
import itertools, os, random, signal, sys, time
from pathlib import Path
from tests.chunks import record, sample

samples = [sample(number) for number in range(10)]
random.seed(0)
for _ in range(100):
    if (child := os.fork()) == 0:
        record(Path(sys.argv[1]), itertools.cycle(samples), per_chunk=10)
    time.sleep(random.uniform(0.005, 0.04))
    os.kill(child, signal.SIGKILL)
    os.waitpid(child, 0)
"""


def test_every_500_frames_make_a_chunk_and_the_rest_is_not_lost(tmp_path):
    folder = record(tmp_path, [sample(0)] * 1100)
    counts = [
        int.from_bytes(path.read_bytes()[:8], "little") for path in sorted(folder.glob("*.bin"))
    ]
    assert counts == [500, 500, 100]


def test_two_recorders_never_share_a_file(tmp_path):
    threads = [
        threading.Thread(target=record, args=(tmp_path, [sample(n, n)] * 5)) for n in range(8)
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert sorted(open_dataset([tmp_path]).table.steering_rad) == sorted([*range(8)] * 5)


def test_a_hundred_kills_leave_no_corrupt_chunk(tmp_path, request):
    subprocess.run(
        [sys.executable, "-c", KILLER, tmp_path], check=True, cwd=request.config.rootpath
    )
    dataset = open_dataset([tmp_path])
    assert len(dataset.chunks) > 10 and dataset.damage == []
    assert len(dataset.table) == 10 * len(dataset.chunks) and dataset.sources == {"test"}


def test_a_slow_disk_holds_the_caller_only_when_chunks_pile_up(tmp_path):
    disk = threading.Event()

    class Slow(Recorder):
        def _write(self, *arguments):
            disk.wait()
            super()._write(*arguments)

    recorder = Slow(tmp_path, "r", RecorderSettings(frames_per_chunk=2), Origin(source="test"))
    caller = threading.Thread(target=lambda: [recorder.add(sample(0)) for _ in range(20)])
    caller.start()
    most = 2 * (MAX_CHUNKS_WAITING + 1)
    while recorder.frame_count < most:
        time.sleep(0.01)
    caller.join(0.2)
    held_at = recorder.frame_count
    disk.set()
    caller.join()
    recorder.close()
    assert held_at == most and len(open_dataset([tmp_path]).table) == 20


def test_a_write_that_runs_out_of_room_is_a_clear_error_and_harms_nothing(tmp_path):
    samples = [sample(0)] * 4 + [sample(1, size_px=(256, 256))] * 4
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, limits[1]))
    try:
        with pytest.raises(UserError, match="Earlier chunks are intact; free some space"):
            record(tmp_path, samples, per_chunk=2)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert len(list((tmp_path / "drive").iterdir())) == 4
    dataset = open_dataset([tmp_path])
    assert len(dataset.table) == 4 and dataset.damage == []

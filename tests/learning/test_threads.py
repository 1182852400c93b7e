import os
import subprocess
import sys
import time
from types import SimpleNamespace

import psutil
import pytest
import torch

from iliar import cores
from iliar.learning.threads import AdaptiveThreads, torch_threads

BUSY = [sys.executable, "-c", "while True: pass"]
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs CPU affinity")


@pytest.fixture
def machine(monkeypatch):
    """Eight cores, whose load the test sets, since CI's own is unknown."""
    machine = SimpleNamespace(now_s=0.0, busy_s=0.0, load_cores=0.0)

    def sleep(duration_s):
        machine.now_s += duration_s
        machine.busy_s += duration_s * machine.load_cores

    machine.sleep, machine.monotonic = sleep, lambda: machine.now_s
    monkeypatch.setattr(cores, "time", machine)
    monkeypatch.setattr(cores.FreeCores, "_others_cpu_s", lambda _: machine.busy_s)
    monkeypatch.setattr(psutil.Process, "cpu_affinity", lambda _: range(8), raising=False)
    monkeypatch.setattr("joblib.cpu_count", lambda: 8)
    return machine


@pytest.mark.parametrize(
    ("allowed", "processes", "expected"),
    [(8, 1, [8, 8, 7, 5, 1, 8]), (6, 1, [6, 6, 6, 5, 1, 6]), (8, 2, [4, 4, 4, 4, 1, 4])],
)
def test_threads_follow_a_load_that_comes_and_goes(machine, allowed, processes, expected):
    with torch_threads(allowed):
        callback, counts = AdaptiveThreads(processes), []
        callback.on_train_start()
        for machine.load_cores in (0, 0.2, 0.5, 3, 20, 0):
            machine.sleep(1)
            callback.on_train_batch_start()
            counts.append(torch.get_num_threads())
    assert counts == expected


@linux_only
def test_a_real_busy_process_takes_a_core():
    free = cores.FreeCores()
    with subprocess.Popen(BUSY) as busy:  # too late to be taken for one of our own
        try:
            time.sleep(2 * cores.WINDOW_S)
            assert free.count() <= max(len(os.sched_getaffinity(0)) - 1, 1)
        finally:
            busy.kill()


@linux_only
def test_threads_stay_within_the_cpu_affinity():
    before = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(before)])
    try:
        with torch_threads(4):
            callback = AdaptiveThreads(1)
            callback.on_train_start()
            callback.on_train_batch_start()
            assert torch.get_num_threads() == 1
    finally:
        os.sched_setaffinity(0, before)

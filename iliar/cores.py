"""How many cores other programs leave free."""

import math
import time
from contextlib import suppress

import psutil

FIRST_WINDOW_S = 0.2
WINDOW_S = 0.5
# A busy program that shares a core with one of our threads gets about half of it.
TOLERATED_LOAD_CORES = 0.35


class FreeCores:
    """Of the cores that this process may run on. Its child processes are no other programs."""

    def __init__(self) -> None:
        process = psutil.Process()
        self._own = dict.fromkeys([process, *process.children(recursive=True)], 0.0)
        # macOS has no affinity.
        self._cores = getattr(process, "cpu_affinity", lambda: range(psutil.cpu_count()))()
        self._sampled_s, self._others_s = time.monotonic(), self._others_cpu_s()
        time.sleep(FIRST_WINDOW_S)
        self._measure()

    def count(self) -> int:
        """At least 1. It is cheap enough to ask before every batch."""
        if time.monotonic() - self._sampled_s > WINDOW_S:
            self._measure()
        return self._count

    def _measure(self) -> None:
        now_s, others_s = time.monotonic(), self._others_cpu_s()
        load_cores = max(others_s - self._others_s, 0) / (now_s - self._sampled_s)
        self._count = max(math.floor(len(self._cores) - load_cores + TOLERATED_LOAD_CORES), 1)
        self._sampled_s, self._others_s = now_s, others_s

    def _others_cpu_s(self) -> float:
        for process in self._own:
            with suppress(psutil.Error):  # one that has ended keeps its last value
                times = process.cpu_times()
                self._own[process] = times.user + times.system
        busy_s = sum(
            times.user + times.nice + times.system
            for core, times in enumerate(psutil.cpu_times(percpu=True))
            if core in self._cores
        )
        return busy_s - sum(self._own.values())

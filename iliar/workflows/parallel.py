"""Independent jobs on all cores, behind one progress bar."""

import os
import tempfile
import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

import joblib
import numpy as np

from iliar.processes import collect_garbage_rarely, exit_with_parent
from iliar.progress import progress_bar

Job = TypeVar("Job")
Result = TypeVar("Result")
Report = Callable[[float], None]


def run_jobs(
    work: Callable[[Job, Report], Result],
    jobs: Sequence[Job],
    workers: int | None,
    title: str,
    total: int,
    unit: str,
) -> list[Result]:
    """The results in order. `work` calls its second argument with the units that it has done."""
    workers = min(workers or joblib.cpu_count(), len(jobs))
    with tempfile.TemporaryDirectory() as scratch, progress_bar(title, total, unit) as bar:
        # Joblib hands a memory-mapped array to its workers without copying it.
        done = np.memmap(Path(scratch, "done"), float, "w+", shape=len(jobs))
        finished = threading.Event()

        def show() -> None:
            bar.update(min(round(done.sum()), total) - bar.n)

        def watch() -> None:
            while not finished.wait(0.2):
                show()

        watcher = threading.Thread(target=watch, daemon=True)
        watcher.start()
        try:
            with joblib.parallel_config(
                "loky",
                inner_max_num_threads=1,
                idle_worker_timeout=5,
                initializer=_start_worker,
                initargs=(os.getpid(),),
            ):
                calls = (joblib.delayed(_run)(work, job, done, i) for i, job in enumerate(jobs))
                return joblib.Parallel(workers, batch_size=1, max_nbytes=None)(calls)
        finally:
            finished.set()
            watcher.join()
            show()


def _start_worker(parent_id: int) -> None:
    exit_with_parent(parent_id)
    collect_garbage_rarely()


def _run(work: Callable[[Job, Report], Result], job: Job, done: np.ndarray, index: int) -> Result:
    return work(job, lambda amount: done.__setitem__(index, amount))

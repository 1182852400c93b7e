"""PyTorch's threads wait for each other, so one too many makes a step up to 100 times slower."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import joblib
import pytorch_lightning as pl
import torch

from iliar.cores import FreeCores


@contextmanager
def torch_threads(count: int) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)


class AdaptiveThreads(pl.Callback):
    """Trains with one thread for each core that other programs leave free."""

    def __init__(self, processes: int) -> None:
        """So many `processes` share what OMP_NUM_THREADS, CPU affinity and cgroup quotas allow."""
        self._limit = max(min(torch.get_num_threads(), joblib.cpu_count()) // processes, 1)
        self._free_cores: FreeCores | None = None

    def on_train_start(self, *_: Any) -> None:
        self._free_cores = FreeCores() if self._limit > 1 else None

    def on_train_batch_start(self, *_: Any) -> None:
        count = min(self._free_cores.count(), self._limit) if self._free_cores else 1
        if count != torch.get_num_threads():
            torch.set_num_threads(count)

    def on_validation_batch_start(self, *_: Any, **__: Any) -> None:
        self.on_train_batch_start()

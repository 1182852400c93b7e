"""How batches reach the network without making it wait."""

import ctypes
import math
import platform
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from operator import itemgetter, methodcaller
from typing import NamedTuple, TypeVar

import numpy as np
import torch
from lightning_utilities import apply_to_collection

M_TRIM_THRESHOLD, M_MMAP_MAX = -1, -4  # from glibc's malloc.h
KEPT_FREE_BYTES = 2**30
SAMPLES_AT_ONCE = 256

Item = TypeVar("Item")
Result = TypeVar("Result")


class Batch(NamedTuple):
    # (batch, 3 × views, height, width): uint8 as loaded, and floats from 0 to 1 once finished
    images: torch.Tensor
    speed_mps: torch.Tensor  # NaN if unknown
    labels: dict[str, torch.Tensor]  # by the name of the output; NaN if unknown
    rows: np.ndarray | None = None  # of the dataset, until the batch is finished
    other_lane: torch.Tensor | None = None  # which samples mirroring may have put into one

    def apply(self, function: Callable[[torch.Tensor], torch.Tensor]) -> "Batch":
        return apply_to_collection(self, torch.Tensor, function)


class Batches:
    """Each pass over it is an epoch, which asks for its rows anew."""

    def __init__(
        self,
        rows: Callable[[], np.ndarray],
        size: int,
        feed: Callable[[list[np.ndarray]], Iterator[Batch]],
    ) -> None:
        self._rows, self._size, self._feed = rows, size, feed

    def __len__(self) -> int:
        return math.ceil(len(self._rows()) / self._size)

    def __iter__(self) -> Iterator[Batch]:
        # Even parts, so that no last batch is too small for batch normalisation.
        yield from self._feed(np.array_split(self._rows(), len(self)))


def feed_to(
    device: torch.device,
    load: Callable[[np.ndarray], Batch],
    finish: Callable[[Batch], Batch],
    parts: list[np.ndarray],
    samples_at_once: int = SAMPLES_AT_ONCE,
) -> Iterator[Batch]:
    """A batch for each part. Starting the work costs as much for one small batch as for several."""
    together = max(samples_at_once // len(parts[0]), 1)
    groups = [parts[first : first + together] for first in range(0, len(parts), together)]
    rows = map(np.concatenate, groups)
    if device.type == "cuda":
        finished = _finished_on_gpu(device, _one_ahead(load, rows), finish)
    else:
        finished = map(finish, map(load, rows))
    for group, batch in zip(groups, finished, strict=True):
        # Dealt like cards, because augmentation treats neighbours alike.
        for first in range(len(group)):
            yield batch.apply(itemgetter(np.s_[first :: len(group)]))


def _finished_on_gpu(
    device: torch.device, batches: Iterable[Batch], finish: Callable[[Batch], Batch]
) -> Iterator[Batch]:
    """While it runs the network, the next batches are sent and finished."""
    main, second = torch.cuda.current_stream(device), torch.cuda.Stream(device)

    def send_and_finish(batch: Batch) -> tuple[Batch, torch.cuda.Event]:
        with torch.cuda.stream(second):
            batch = finish(batch.apply(lambda tensor: tensor.to(device, non_blocking=True)))
        return batch, second.record_event()

    for batch, finished in _one_ahead(send_and_finish, batches):
        main.wait_event(finished)
        # Or the tensors' memory could be reused while the network reads it.
        batch.apply(methodcaller("record_stream", main))
        yield batch


def _one_ahead(make: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """`map`, by a thread that is already at the next item."""
    with ThreadPoolExecutor(1) as pool:
        started = deque[Future[Result]]()
        for item in items:
            started.append(pool.submit(make, item))
            if len(started) > 1:
                yield started.popleft().result()
        yield from (result.result() for result in started)


def reuse_freed_memory() -> None:
    """glibc hands each large tensor back to the kernel, which must zero it for the next batch.

    That takes longer than augmenting the batch, and a sixth of a ResNet's step.
    """
    if platform.libc_ver()[0] == "glibc":
        set_option = ctypes.CDLL(None).mallopt
        set_option(M_MMAP_MAX, 0)
        set_option(M_TRIM_THRESHOLD, KEPT_FREE_BYTES)

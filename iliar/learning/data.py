"""The LightningDataModule: from an indexed dataset to batches of uint8 images."""

import logging
import math
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import joblib
import numpy as np
import pandas as pd
import pytorch_lightning as pl
import torch

from iliar.errors import UserError
from iliar.learning.images import ImageStore
from iliar.learning.selection import balance, select
from iliar.learning.settings import DataSettings
from iliar.learning.spec import ModelSpec
from iliar.recording.dataset import Dataset

MAX_DECODING_THREADS = 8

log = logging.getLogger(__name__)


class Batch(NamedTuple):
    images: torch.Tensor  # (batch, 3 × views, height, width) uint8
    # (batch, 4): steering, speed, the speed to aim for (NaN if unknown), and 1, or 0 if broken
    labels: torch.Tensor


class Batches:
    """An epoch's batches, loaded ahead by threads. Decoding and copying release the GIL."""

    def __init__(
        self,
        rows: Callable[[], np.ndarray],
        load: Callable[[np.ndarray], Batch],
        size: int,
        threads: int,
    ) -> None:
        self._rows, self._load, self._size, self._threads = rows, load, size, threads

    def __len__(self) -> int:
        return math.ceil(len(self._rows()) / self._size)

    def __iter__(self) -> Iterator[Batch]:
        # Even parts, so that no last batch is too small for batch normalisation.
        parts = np.array_split(self._rows(), len(self))
        if self._threads == 0:
            yield from map(self._load, parts)
            return
        with ThreadPoolExecutor(self._threads) as pool:
            ahead = deque(pool.submit(self._load, part) for part in parts[: self._threads])
            for part in parts[self._threads :]:
                ahead.append(pool.submit(self._load, part))
                yield ahead.popleft().result()
            yield from (batch.result() for batch in ahead)


class DrivingData(pl.LightningDataModule):
    def __init__(
        self, dataset: Dataset, settings: DataSettings, spec: ModelSpec, seed: int
    ) -> None:
        super().__init__()
        self.dataset, self.settings, self.spec, self._seed = dataset, settings, spec, seed
        self.selection = select(dataset, settings)
        if repeated := len(self.selection.repeated):
            log.warning(
                "%d frames are exact copies of others and are left out; "
                "to collect new ones, give another seed=.",
                repeated,
            )
        self.steering_rad = dataset.table.steering_rad.to_numpy()
        taught_rad = self.steering_rad.copy()
        taught_rad[self.selection.train] = _smoothed_rad(
            dataset.table.iloc[self.selection.train], settings.smoothing_frames
        )
        self._labels = np.c_[
            taught_rad,
            dataset.table.speed_mps,
            _later_speed_mps(dataset, spec.settings.target_speed_lead_frames),
        ].astype(np.float32)
        self._store = ImageStore(dataset, spec)
        self._damage_told = len(dataset.damage)
        self._ready = False
        train, validation = len(self.epoch_rows(0)), len(self.selection.validation)
        if train < 2 or validation < 2:
            raise UserError(
                f"Of {len(dataset.table)} frames, {train} are left to train on and {validation} to "
                "validate on; record more, or see with `iliar audit` where they went."
            )

    def epoch_rows(self, epoch: int) -> np.ndarray:
        """The balanced training rows in the order of this epoch: the same on every process."""
        draw = np.random.default_rng([self._seed, epoch if self.settings.redraw_each_epoch else 0])
        rows = balance(self.selection.train, self.steering_rad, self.settings, draw)
        return np.random.default_rng([self._seed, epoch, 1]).permutation(rows)

    def setup(self, stage: str) -> None:
        if self._ready:
            return
        # Those read most often first, in case not all fit.
        rows = [self.selection.validation, self.epoch_rows(0)]
        if self.settings.redraw_each_epoch:
            rows.append(self.selection.train)
        self._wanted = pd.unique(np.concatenate(rows))
        self._store.fill_cache(self._wanted, self.settings.cache_gb)
        self._ready = True
        self.check_damage()

    def check_damage(self) -> None:
        """Tell of JPEGs that only decoding showed to be broken."""
        if len(self.dataset.damage) > self._damage_told:
            self._damage_told = len(self.dataset.damage)
            self.dataset.check_damage(self.settings.max_damaged_share)

    def train_dataloader(self) -> Batches:
        def rows() -> np.ndarray:
            assert self.trainer is not None
            self.check_damage()
            every, count = self.epoch_rows(self.trainer.current_epoch), self.trainer.world_size
            return every[self.trainer.global_rank : len(every) // count * count : count]

        return self._batches(rows)

    def val_dataloader(self) -> Batches:
        # Every process validates on all of it, so that none is padded and all agree when to stop.
        return self._batches(lambda: self.selection.validation)

    def load(self, rows: np.ndarray) -> Batch:
        shape = (len(rows), *self.spec.shape)
        images = torch.empty(shape, dtype=torch.uint8, pin_memory=self._on_gpu)
        self._store.load(rows, images.numpy())
        labels = np.c_[self._labels[rows], ~self._store.broken[rows]]
        return Batch(images, torch.from_numpy(labels))

    def transfer_batch_to_device(self, batch: Batch, device: torch.device, _: int) -> Batch:
        return Batch(*(part.to(device, non_blocking=device.type == "cuda") for part in batch))

    @property
    def _on_gpu(self) -> bool:
        return self.trainer is not None and self.trainer.strategy.root_device.type == "cuda"

    def _batches(self, rows: Callable[[], np.ndarray]) -> Batches:
        # On a CPU the network has every core, and a thread that only copies would get in its way.
        threads = int(self._on_gpu)
        if not self._store.all_cached(self._wanted):
            threads = min(joblib.cpu_count(), MAX_DECODING_THREADS)
        return Batches(rows, self.load, self.settings.batch_size, threads)


def _smoothed_rad(table: pd.DataFrame, frames: int) -> np.ndarray:
    """Steering averaged round each frame, within its unbroken run of frames."""
    runs = ((table.frame.diff() != 1) | (table.recording.diff() != 0)).cumsum()
    windows = table.steering_rad.groupby(runs).rolling(frames, center=True, min_periods=1)
    return windows.mean().to_numpy()


def _later_speed_mps(dataset: Dataset, lead_frames: int) -> np.ndarray:
    """The speed that the expert had reached a little later: it is what it was aiming for."""
    table = dataset.table
    later = table[["recording", "speed_mps"]].shift(-lead_frames)
    return later.speed_mps.where(later.recording == table.recording).to_numpy()

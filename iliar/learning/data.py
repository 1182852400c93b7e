"""The LightningDataModule: from an indexed dataset to batches on the training device."""

import logging
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pandas as pd
import pytorch_lightning as pl
import torch

from iliar.errors import UserError
from iliar.learning.augment import augment, to_unit_range
from iliar.learning.batches import Batch, Batches, feed_to, reuse_freed_memory
from iliar.learning.images import ImageStore
from iliar.learning.selection import balance, select
from iliar.learning.settings import AugmentSettings, DataSettings
from iliar.learning.spec import ModelSpec
from iliar.recording.dataset import Dataset

log = logging.getLogger(__name__)


class DrivingData(pl.LightningDataModule):
    def __init__(
        self,
        dataset: Dataset,
        settings: DataSettings,
        augmentation: AugmentSettings,
        spec: ModelSpec,
        seed: int,
    ) -> None:
        super().__init__()
        self.dataset, self.settings, self.spec, self._seed = dataset, settings, spec, seed
        self._augmentation = augmentation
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
        self._store.fill_cache(pd.unique(np.concatenate(rows)), self.settings.cache_gb)
        reuse_freed_memory()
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

        def feed(parts: list[np.ndarray]) -> Iterator[Batch]:
            assert self.trainer is not None
            # From the epoch alone, so that a resumed run draws what an unbroken one would.
            place = [self._seed, self.trainer.current_epoch, self.trainer.global_rank, 2]
            return self._feed(partial(self._augmented, np.random.default_rng(place)), parts)

        return Batches(rows, self.settings.batch_size, feed)

    def val_dataloader(self) -> Batches:
        def plain(batch: Batch) -> Batch:
            return batch._replace(images=to_unit_range(batch.images))

        # Every process validates on all of it, so that none is padded and all agree when to stop.
        rows = self.selection.validation
        return Batches(lambda: rows, self.settings.batch_size, partial(self._feed, plain))

    def load(self, rows: np.ndarray) -> Batch:
        shape = (len(rows), *self.spec.shape)
        images = torch.empty(shape, dtype=torch.uint8, pin_memory=self._device.type == "cuda")
        self._store.load(rows, images.numpy())
        labels = np.c_[self._labels[rows], ~self._store.broken[rows]]
        return Batch(images, torch.from_numpy(labels))

    @property
    def _device(self) -> torch.device:
        return self.trainer.strategy.root_device if self.trainer else torch.device("cpu")

    def _feed(self, finish: Callable[[Batch], Batch], parts: list[np.ndarray]) -> Iterator[Batch]:
        return feed_to(self._device, self.load, finish, parts)

    def _augmented(self, rng: np.random.Generator, batch: Batch) -> Batch:
        images, labels = batch
        views, labels[:, 0] = augment(images, labels[:, 0], self._augmentation, rng)
        return Batch(views, labels)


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

"""The LightningDataModule: from an indexed dataset to batches on the training device."""

import logging
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pandas as pd
import pytorch_lightning as pl
import torch

from iliar.errors import UserError
from iliar.keys import short_key
from iliar.learning.augment import Augmentation, to_unit_range
from iliar.learning.batches import SAMPLES_AT_ONCE, Batch, Batches, feed_to, reuse_freed_memory
from iliar.learning.images import ImageStore
from iliar.learning.selection import Selection, balance, copied_rows
from iliar.learning.settings import AugmentSettings, DataSettings
from iliar.learning.spec import ModelSpec
from iliar.learning.viewpoints import Viewpoints
from iliar.recording.dataset import Dataset
from iliar.recording.geometry import read_geometry

MAX_REPEATS = 8
SMALL_SAMPLE_VALUES = 30_000

log = logging.getLogger(__name__)


class DrivingData(pl.LightningDataModule):
    def __init__(
        self,
        dataset: Dataset,
        selection: Selection,
        settings: DataSettings,
        augmentation: AugmentSettings,
        spec: ModelSpec,
        seed: int,
    ) -> None:
        super().__init__()
        self.dataset, self.spec, self._seed = dataset, spec, seed
        self.settings, self.selection = settings.for_car(selection.setup), selection
        augmentation = augmentation.for_labels(spec.from_hindsight)
        any_lane = spec.from_hindsight and spec.path_scale is not None
        symmetric = _symmetric(dataset, selection, augmentation, any_lane)
        self._augmentation = Augmentation(augmentation, symmetric, any_lane)
        # Each warp is a new view, so a short drive can fill a longer epoch.
        self._epoch_frames = augmentation.warp_epoch_frames
        self._viewpoints = None
        if spec.setup and (augmentation.warp_share or augmentation.fault_share):
            self._viewpoints = Viewpoints(spec, augmentation, read_geometry(dataset).mounts)
        if copied := len(copied_rows(dataset, selection)):
            log.warning(
                "%d frames are exact copies of others and are left out; "
                "to collect new ones, give another seed=.",
                copied,
            )
        self.steering_rad = self.selection.steering_rad
        self._speed_mps = dataset.table.speed_mps.to_numpy(np.float32)
        self._labels = {
            name: output.labels(dataset, self.selection, settings).astype(np.float32)
            for name, output in spec.named_outputs().items()
        }
        self._recorded_labels = self._labels
        self.removes_wander = augmentation.remove_wander and spec.path_scale is not None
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

    def validation_fingerprint(self) -> str:
        """Equal for runs that validate on the same frames and labels, wherever those are kept."""
        rows = self.selection.validation
        checksums = self.dataset.table.crc32.to_numpy()[rows]
        frames = zip(checksums.tolist(), self.steering_rad[rows].tolist(), strict=True)
        return short_key(repr(sorted(frames)))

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
            if (repeats := min(self._epoch_frames // len(every), MAX_REPEATS)) > 1:
                shuffle = np.random.default_rng([self._seed, self.trainer.current_epoch, 3])
                every = shuffle.permutation(np.tile(every, repeats))
            return every[self.trainer.global_rank : len(every) // count * count : count]

        def feed(parts: list[np.ndarray]) -> Iterator[Batch]:
            assert self.trainer is not None
            # From the epoch alone, so that a resumed run draws what an unbroken one would.
            place = [self._seed, self.trainer.current_epoch, self.trainer.global_rank, 2]
            return self._feed(partial(self._augmented, rng=np.random.default_rng(place)), parts)

        return Batches(rows, self.settings.batch_size, feed)

    def val_dataloader(self) -> Batches:
        # Every process validates on all of it, so that none is padded and all agree when to stop.
        rows = self.selection.validation
        return Batches(lambda: rows, self.settings.batch_size, partial(self._feed, self.plain))

    def move_line(self, left_m: np.ndarray) -> None:
        """Teach a line whose points lie so far left of the recorded ones. Validation keeps its."""
        rows = self.selection.train[left_m[self.selection.train].any(axis=1)]
        self._labels = {name: labels.copy() for name, labels in self._recorded_labels.items()}
        if not len(rows):
            return
        for name, output in self.spec.named_outputs().items():
            labels = self._labels[name]
            parts = (torch.from_numpy(each[rows]) for each in (labels, left_m, self._speed_mps))
            labels[rows] = output.move_line(*parts).numpy()

    def load(self, rows: np.ndarray) -> Batch:
        shape = (len(rows), *self.spec.stored_shape)
        images = torch.empty(shape, dtype=torch.uint8, pin_memory=self._device.type == "cuda")
        self._store.load(rows, images.numpy())
        labels = {name: torch.from_numpy(values[rows]) for name, values in self._labels.items()}
        if (broken := self._store.broken[rows]).any():
            for values in labels.values():
                values[broken] = torch.nan
        return Batch(images, torch.from_numpy(self._speed_mps[rows]), labels, rows)

    def plain(self, batch: Batch) -> Batch:
        """A loaded batch as the network takes it, without augmentation."""
        return batch._replace(images=to_unit_range(self.spec.crop_stored(batch.images)), rows=None)

    def _augmented(self, batch: Batch, rng: np.random.Generator) -> Batch:
        if self._viewpoints:
            return self._augmentation(self._viewpoints(batch, rng), rng)
        return self._augmentation(batch._replace(images=self.spec.crop_stored(batch.images)), rng)

    @property
    def _device(self) -> torch.device:
        return self.trainer.strategy.root_device if self.trainer else torch.device("cpu")

    def _feed(self, finish: Callable[[Batch], Batch], parts: list[np.ndarray]) -> Iterator[Batch]:
        # Many large views would fall out of a CPU's cache from one pass over them to the next.
        one_by_one = self._device.type == "cpu" and np.prod(self.spec.shape) > SMALL_SAMPLE_VALUES
        return feed_to(self._device, self.load, finish, parts, 1 if one_by_one else SAMPLES_AT_ONCE)


def _symmetric(
    dataset: Dataset, selection: Selection, settings: AugmentSettings, any_lane: bool
) -> np.ndarray:
    """Mirrored, a drive in the right lane would teach the left one."""
    known = [settings.mirror_any_line or bool(each and each.symmetric) for each in dataset.setups]
    symmetric = np.array(known)[dataset.table.chunk.to_numpy()]
    if settings.mirror_share and not (any_lane or symmetric[selection.train].all()):
        log.info(
            "%d frames are not known to follow the middle of the road, so they are not mirrored; "
            "if they do, add augment.mirror_any_line=true.",
            (~symmetric[selection.train]).sum(),
        )
    return symmetric

"""Decoded frames at the size that a network reads, with as many kept in memory as allowed."""

from concurrent.futures import ThreadPoolExecutor

import cv2
import joblib
import numpy as np

from iliar.camera import jpeg
from iliar.camera.rig import Frames
from iliar.learning.spec import ModelSpec
from iliar.progress import progress_bar
from iliar.recording.dataset import Dataset

ROWS_PER_TASK = 64


def stack_views(frames: Frames, spec: ModelSpec, out: np.ndarray | None = None) -> np.ndarray:
    """(3 × views, height, width) uint8: what the exported graph makes of these frames itself."""
    full_px, small_px = spec.settings.size_px, spec.width_px
    views = jpeg.decode_views(frames, (full_px, full_px))
    stacked = np.empty(spec.shape, np.uint8) if out is None else out
    for index, view in enumerate(views if spec.views == 3 else views[1:2]):
        small = jpeg.resize(view, (small_px, small_px))[-spec.height_px :]
        cv2.split(small, list(stacked[3 * index : 3 * index + 3]))
    return stacked


class ImageStore:
    def __init__(self, dataset: Dataset, spec: ModelSpec) -> None:
        self._dataset = dataset
        self._spec = spec
        self._shape = spec.shape
        self._cache = np.empty((0, *self._shape), np.uint8)
        self._slot = np.full(len(dataset.table), -1)
        self.broken = np.zeros(len(dataset.table), bool)

    def fill_cache(self, rows: np.ndarray, limit_gb: float) -> None:
        """Decode the first of `rows`, as many as fit."""
        rows = np.sort(rows[: int(limit_gb * 1e9 // np.prod(self._shape))])
        self._cache = np.empty((len(rows), *self._shape), np.uint8)

        def decode_from(first: int) -> int:
            part = slice(first, first + ROWS_PER_TASK)
            for row, image in zip(rows[part], self._cache[part], strict=True):
                self._decode(row, image)
            return len(rows[part])

        with (
            ThreadPoolExecutor(joblib.cpu_count()) as pool,
            progress_bar("Decoding", len(rows), "frame") as bar,
        ):
            for count in pool.map(decode_from, range(0, len(rows), ROWS_PER_TASK)):
                bar.update(count)
        self._slot[rows] = np.arange(len(rows))

    def all_cached(self, rows: np.ndarray) -> bool:
        return bool((self._slot[rows] >= 0).all())

    def load(self, rows: np.ndarray, images: np.ndarray) -> None:
        """Fill `images`. A frame that does not decode is black, and marked in `broken`."""
        if self.all_cached(rows):
            np.take(self._cache, self._slot[rows], axis=0, out=images, mode="clip")
            return
        for row, image in zip(rows, images, strict=True):
            if self._slot[row] >= 0:
                image[:] = self._cache[self._slot[row]]
            else:
                self._decode(row, image)

    def _decode(self, row: int, image: np.ndarray) -> None:
        try:
            stack_views(self._dataset.frames(row), self._spec, image)
        except jpeg.BrokenImage as error:
            image[:] = 0
            if not self.broken[row]:
                self.broken[row] = True
                self._dataset.damage.append(self._dataset.damaged(row, str(error)))

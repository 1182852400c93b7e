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

ROWS_AT_ONCE = 1024
MAX_THREADS = 8  # they release the GIL only while they decode and copy


def stack_views(frames: Frames, spec: ModelSpec, out: np.ndarray | None = None) -> np.ndarray:
    """(3 × views, height, width) uint8: as the exported graph shrinks them, roughly cropped."""
    full_px, small_px = spec.settings.size_px, spec.view_px
    views = jpeg.decode_views(frames, (full_px, full_px))
    stacked = np.empty(spec.stored_shape, np.uint8) if out is None else out
    for index, view in enumerate(views if spec.views == 3 else views[1:2]):
        small = jpeg.resize(view, (small_px, small_px))[spec.stored_rows]
        cv2.split(small, list(stacked[3 * index : 3 * index + 3]))
    return stacked


class ImageStore:
    def __init__(self, dataset: Dataset, spec: ModelSpec) -> None:
        self._dataset = dataset
        self._spec = spec
        self._shape = spec.stored_shape
        self._cache = np.empty((0, *self._shape), np.uint8)
        self._slot = np.full(len(dataset.table), -1)
        self._threads = min(joblib.cpu_count(), MAX_THREADS)
        self._pool = ThreadPoolExecutor(self._threads)
        self.broken = np.zeros(len(dataset.table), bool)

    def fill_cache(self, rows: np.ndarray, limit_gb: float) -> None:
        """Decode the first of `rows`, as many as fit."""
        rows = np.sort(rows[: int(limit_gb * 1e9 // np.prod(self._shape))])
        self._cache = np.empty((len(rows), *self._shape), np.uint8)
        with progress_bar("Decoding", len(rows), "frame") as bar:
            for first in range(0, len(rows), ROWS_AT_ONCE):
                part = slice(first, first + ROWS_AT_ONCE)
                self.load(rows[part], self._cache[part])
                bar.update(len(rows[part]))
        self._slot[rows] = np.arange(len(rows))

    def load(self, rows: np.ndarray, images: np.ndarray) -> None:
        """Fill `images`. A frame that does not decode is black, and marked in `broken`."""
        slots = self._slot[rows]
        missing = np.flatnonzero(slots < 0)
        if len(missing) < len(rows):
            np.take(self._cache, slots, axis=0, out=images, mode="clip")

        def decode(places: np.ndarray) -> None:
            for place in places:
                self._decode(rows[place], images[place])

        if len(missing):
            list(self._pool.map(decode, np.array_split(missing, self._threads)))

    def _decode(self, row: int, image: np.ndarray) -> None:
        try:
            stack_views(self._dataset.frames(row), self._spec, image)
        except jpeg.BrokenImage as error:
            image[:] = 0
            if not self.broken[row]:
                self.broken[row] = True
                self._dataset.damage.append(self._dataset.damaged(row, str(error)))

"""Augmentation of a whole batch, on whichever device holds it.

Brightness, contrast, saturation and hue are all linear in a pixel's three values, so each view
needs just one small matrix and one pass over its pixels.
"""

import math
from collections.abc import Callable

import numpy as np
import torch

from iliar.component import instantiate
from iliar.learning.batches import Batch
from iliar.learning.faults import add_faults
from iliar.learning.outputs import OUTPUTS, Confidence, Steering
from iliar.learning.settings import AugmentSettings

LUMA = np.array([0.299, 0.587, 0.114])
TO_YIQ = np.array([LUMA, [0.596, -0.274, -0.322], [0.211, -0.523, 0.312]])
FROM_YIQ = np.linalg.inv(TO_YIQ)
BLUR_SIGMA_PX = (0.3, 0.9)
ROWS_IN_MEAN = 16
CACHED_VALUES_PER_THREAD = 600_000


def to_unit_range(images: torch.Tensor) -> torch.Tensor:
    return images.float().mul_(1 / 255)


class Augmentation:
    def __init__(
        self, settings: AugmentSettings, symmetric: np.ndarray | None = None, any_lane: bool = False
    ) -> None:
        """`symmetric` rows may be mirrored. With `any_lane` so may the rest, which it marks."""
        self._settings, self._symmetric, self._any_lane = settings, symmetric, any_lane
        self._transforms: list[Callable[[Batch], Batch]] = [
            instantiate(f"augment.transforms.{name}", keys)
            for name, keys in settings.transforms.items()
        ]

    def __call__(self, batch: Batch, rng: np.random.Generator) -> Batch:
        """From uint8 images, in random order, to floats from 0 to 1."""
        mirrored = rng.random(len(batch.images)) < self._settings.mirror_share
        if self._symmetric is not None and self._any_lane:
            other_lane = torch.from_numpy(mirrored & ~self._symmetric[batch.rows])
            batch = batch._replace(other_lane=other_lane.to(batch.images.device, non_blocking=True))
        elif self._symmetric is not None:
            mirrored &= self._symmetric[batch.rows]
        batch = _mirror(batch._replace(rows=None), np.flatnonzero(mirrored))
        batch = batch._replace(images=_vary_appearance(batch.images, self._settings, rng))
        if Confidence.name in batch.labels:
            batch = add_faults(batch, self._settings.fault_share, rng)
        for transform in self._transforms:
            batch = transform(batch)
        return batch


def preview(
    views: list[np.ndarray],
    steering_rad: float,
    settings: AugmentSettings,
    rng: np.random.Generator,
) -> tuple[np.ndarray, float]:
    """One sample's RGB views after augmentation, side by side, and its label."""
    images = torch.from_numpy(np.dstack(views)).permute(2, 0, 1)[None].contiguous()
    batch = Batch(images, torch.tensor([math.nan]), {Steering.name: torch.tensor([steering_rad])})
    batch = Augmentation(settings)(batch, rng)
    rgb = batch.images[0].clamp(0, 1).mul(255).round().byte().permute(1, 2, 0).numpy()
    return np.hstack(np.dsplit(rgb, len(views))), batch.labels[Steering.name].item()


def _mirror(batch: Batch, samples: np.ndarray) -> Batch:
    """Swap left and right in these samples: in each view, between the views, and in the labels."""
    if not len(samples):
        return batch
    chosen = torch.from_numpy(samples).to(batch.images.device, non_blocking=True)
    views = batch.images.unflatten(1, (-1, 3))
    views = views.index_copy(0, chosen, views.index_select(0, chosen).flip(1, 4))
    labels = {
        name: values.index_copy(0, chosen, OUTPUTS[name].mirror(values[chosen]))
        for name, values in batch.labels.items()
    }
    return batch._replace(images=views.flatten(1, 2), labels=labels)


def _vary_appearance(
    images: torch.Tensor, settings: AugmentSettings, rng: np.random.Generator
) -> torch.Tensor:
    count, views = len(images), images.unflatten(1, (-1, 3))
    matrices = torch.from_numpy(_colour_matrices(count, views.shape[1], settings, rng))
    matrices = matrices.to(images.device, non_blocking=True)
    pixels = torch.empty(images.shape, device=images.device)
    for part in _parts(0, count, images):
        _recolour(views[part], matrices[part], pixels[part])
    # Taking neighbours in a shuffled batch is as random as a mask, and needs no gather.
    if blurred := rng.binomial(count, settings.blur_share):
        first = int(rng.integers(count - blurred + 1))
        sigma_px = rng.uniform(*BLUR_SIGMA_PX)
        for part in _parts(first, first + blurred, images):
            _blur(pixels[part], sigma_px)
    return pixels


def _parts(first: int, end: int, images: torch.Tensor) -> list[slice]:
    """On a CPU, as many samples at a time as stay in its cache from one pass to the next."""
    size = len(images)
    if images.is_cpu:
        size = max(torch.get_num_threads() * CACHED_VALUES_PER_THREAD // images[0].numel(), 1)
    return [slice(start, min(start + size, end)) for start in range(first, end, size)]


def _recolour(views: torch.Tensor, matrices: torch.Tensor, out: torch.Tensor) -> None:
    views = views.flatten(0, 1)
    mixing, from_mean = matrices.flatten(0, 1).split([3, 1], dim=1)
    some_rows = views[:, :, :: max(views.shape[2] // ROWS_IN_MEAN, 1)]
    grey = torch.bmm(from_mean, some_rows.float().mean(dim=(2, 3))[..., None])
    pixels = views.flatten(2) + grey
    torch.bmm(mixing, pixels, out=out.view(pixels.shape)).clamp_(0, 1)


def _colour_matrices(
    count: int, views: int, settings: AugmentSettings, rng: np.random.Generator
) -> np.ndarray:
    """(count, views, 4, 3): the mixing of a pixel's values, and then a row for contrast.

    That row makes a grey of the view's mean, to add before mixing, which keeps grey as it is.
    """

    def factor(spread: float) -> np.ndarray:
        return rng.uniform(1 - spread, 1 + spread, (count, 1, 1))

    turn_rad = math.tau * rng.uniform(-settings.hue, settings.hue, count)
    chroma = factor(settings.saturation).ravel() * np.exp(1j * turn_rad)
    in_yiq = np.zeros((count, 3, 3))
    in_yiq[:, 0, 0] = 1
    in_yiq[:, 1, 1] = in_yiq[:, 2, 2] = chroma.real
    in_yiq[:, 2, 1], in_yiq[:, 1, 2] = chroma.imag, -chroma.imag
    gain, contrast = factor(settings.brightness) / 255, factor(settings.contrast)
    mixing = gain * contrast * (FROM_YIQ @ in_yiq @ TO_YIQ)
    from_mean = (1 / contrast - 1) * LUMA

    matrices = np.concatenate([mixing, from_mean], axis=1)[:, None].repeat(views, axis=1)
    if views == 3:
        blocked = np.flatnonzero(rng.random(count) < settings.blocked_side_share)
        matrices[blocked, rng.choice([0, 2], len(blocked))] = 0
    return matrices.astype(np.float32)


def _blur(pixels: torch.Tensor, sigma_px: float) -> None:
    """A three-tap Gaussian along each axis, in place."""
    side = math.exp(-0.5 / sigma_px**2)
    share = side / (1 + 2 * side)
    for axis in (2, 3):
        before, middle, after = (pixels.narrow(axis, i, pixels.shape[axis] - 2) for i in range(3))
        neighbours = before + after
        middle.mul_(1 - 2 * share).add_(neighbours, alpha=share)

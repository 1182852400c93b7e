"""Spoils some training pictures, so that a network learns when it cannot see the road."""

import numpy as np
import torch
from torch.nn import functional

from iliar.learning.batches import Batch
from iliar.learning.outputs import OUTPUTS

CENTRE_ONLY_SHARE = 0.3
KINDS = ("no road", "no road", "no road", "frosted", "patches", "veil", "blur")


def add_faults(batch: Batch, share: float, rng: np.random.Generator) -> Batch:
    """To the last samples of a shuffled batch of floats, in place.

    Where some of the road may still show, the labels stay, and the network's error decides.
    """
    count = rng.binomial(len(batch.images), share)
    if not count:
        return batch
    spoilt = batch.images[-count:].unflatten(1, (-1, 3))
    views, kind = spoilt.flatten(0, 1), rng.choice(KINDS)
    if kind == "blur":
        rows, columns = (max(round(size / rng.uniform(2, 6)), 2) for size in views.shape[2:])
        changed = _coarsened(views, (rows, columns), "bilinear")
    elif kind == "frosted":
        cells = int(rng.integers(1, 4)), int(rng.integers(1, 5))
        changed = _coarsened(views, cells, rng.choice(["bilinear", "nearest"]))
    elif kind == "veil":
        cover = 0.4 + 0.6 * _uniform(views, 1, 1, rng) + 0.3 * _smooth(views, 1, 3, rng)
        colour = _uniform(views, 1, 1, rng) + 0.2 * _smooth(views, 3, 2, rng)
        changed = views.lerp(colour.clamp(0, 1), cover.clamp(0, 1))
    else:
        changed = _no_road(views, rng)
        if spoilt.shape[1] == 3 and rng.random() < 0.5:
            changed = _as_one_scene(changed, rng)
        if kind == "patches":
            cover = (
                _smooth(views, 1, int(rng.integers(2, 7)), rng) + _uniform(views, 1, 1, rng) - 0.5
            )
            changed = views.lerp(changed, (8 * cover).clamp(0, 1))
    hit = np.s_[:, 1:2] if spoilt.shape[1] == 3 and rng.random() < CENTRE_ONLY_SHARE else np.s_[:]
    spoilt[hit] = changed.view(spoilt.shape)[hit]
    if kind in ("no road", "frosted"):
        for name, values in batch.labels.items():
            values[-count:] = OUTPUTS[name].blind_label
    return batch


def _no_road(views: torch.Tensor, rng: np.random.Generator) -> torch.Tensor:
    """Overlapping shapes and textures of many sizes, which photographs of anything resemble."""
    picture = _uniform(views, 3, 1, rng) + 0.3 * _smooth(views, 3, int(rng.integers(2, 6)), rng)
    if rng.random() < 0.3:
        upended = views.flip(2) if rng.random() < 0.5 else views.transpose(2, 3)
        picture = functional.interpolate(upended, views.shape[2:], mode="bilinear")
    for _ in range(rng.integers(4)):
        shapes = _smooth(views, 1, int(rng.integers(3, 16)), rng) - 0.4 * _uniform(views, 1, 1, rng)
        colour = _uniform(views, 1, 1, rng).lerp(_uniform(views, 3, 1, rng), rng.random())
        picture = picture.lerp(colour, (rng.uniform(2, 30) * shapes).clamp(0, 1))
    grain = _smooth(views, rng.choice([1, 3]), int(rng.integers(6, 64)), rng)
    picture = picture + grain * _uniform(views, 1, 1, rng) ** 3
    picture = picture.lerp(picture.mean(dim=1, keepdim=True), 0.8 * _uniform(views, 1, 1, rng))
    if rng.random() < 0.25:  # open country: the real horizon, with no road below it
        horizon = views.shape[2] // 6
        picture[:, :, :horizon] = views[:, :, :horizon]
    return picture.clamp(0, 1)


def _coarsened(views: torch.Tensor, cells: tuple[int, int], mode: str) -> torch.Tensor:
    small = functional.adaptive_avg_pool2d(views, cells)
    return functional.interpolate(small, views.shape[2:], mode=mode)


def _as_one_scene(views: torch.Tensor, rng: np.random.Generator) -> torch.Tensor:
    """Three cameras that overlap, or else the network would only learn that they differ."""
    height, width = views.shape[2:]
    step = round(rng.uniform(0, 0.6) * width)
    scene = functional.interpolate(views[::3], (height, width + 2 * step), mode="bilinear")
    return torch.stack([scene[..., i * step : i * step + width] for i in range(3)], 1).flatten(0, 1)


def _uniform(
    views: torch.Tensor, channels: int, cells: int, rng: np.random.Generator
) -> torch.Tensor:
    values = rng.random((len(views), channels, cells, cells), np.float32)
    return torch.from_numpy(values).to(views.device, non_blocking=True)


def _smooth(
    views: torch.Tensor, channels: int, cells: int, rng: np.random.Generator
) -> torch.Tensor:
    """Noise from −0.5 to 0.5 at the views' size, with so many features along each side."""
    coarse = _uniform(views, channels, cells, rng) - 0.5
    return functional.interpolate(coarse, views.shape[2:], mode="bilinear")

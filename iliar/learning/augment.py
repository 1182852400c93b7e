"""Augmentation of a whole batch, on whichever device holds it.

Brightness, contrast, saturation, hue, swapping the side cameras and blocking one are all linear
in a pixel's nine values, so each sample needs just one small matrix and one pass over its pixels.
"""

import math

import numpy as np
import torch
from torch.nn import functional

from iliar.learning.settings import AugmentSettings

LUMA = np.array([0.299, 0.587, 0.114])
TO_YIQ = np.array([LUMA, [0.596, -0.274, -0.322], [0.211, -0.523, 0.312]])
FROM_YIQ = np.linalg.inv(TO_YIQ)
BLUR_SIGMA_PX = (0.3, 0.9)


def to_unit_range(images: torch.Tensor) -> torch.Tensor:
    """(batch, height, width, channels) uint8 to (batch, channels, height, width) from 0 to 1."""
    return images.permute(0, 3, 1, 2).float().mul_(1 / 255)


def augment(
    images: torch.Tensor,
    steering_rad: torch.Tensor,
    settings: AugmentSettings,
    rng: np.random.Generator,
) -> tuple[torch.Tensor, torch.Tensor]:
    """Like `to_unit_range`, with random changes. The batch must be in random order."""
    count, height, width, channels = images.shape
    # Taking the first samples of a shuffled batch is as random as a mask, and copies nothing.
    mirrored = rng.binomial(count, settings.mirror_share)
    pixels = torch.empty(images.shape, device=images.device)
    pixels[:mirrored] = images[:mirrored].flip(2)
    pixels[mirrored:] = images[mirrored:]
    steering_rad = torch.cat([-steering_rad[:mirrored], steering_rad[mirrored:]])

    matrices = torch.from_numpy(_matrices(count, channels // 3, mirrored, settings, rng))
    from_pixel, from_mean = matrices.to(images.device, non_blocking=True)
    mean = (
        pixels[:, ::4].reshape(count, -1, width * channels).mean(1).view(count, width, -1).mean(1)
    )
    with torch.autocast(images.device.type, enabled=False):
        pixels = torch.baddbmm(
            mean[:, None] @ from_mean, pixels.view(count, -1, channels), from_pixel
        )
        pixels = pixels.clamp_(0, 1).view(count, height, width, channels).permute(0, 3, 1, 2)
        if blurred := rng.binomial(count, settings.blur_share):
            first = rng.integers(count - blurred + 1)
            part = pixels[first : first + blurred]
            part[:] = _blur(part, rng.uniform(*BLUR_SIGMA_PX))
    return pixels, steering_rad


def _matrices(
    count: int, views: int, mirrored: int, settings: AugmentSettings, rng: np.random.Generator
) -> np.ndarray:
    """(2, count, channels, channels): what a pixel, and its view's mean, add to the result."""

    def factor(spread: float) -> np.ndarray:
        return rng.uniform(1 - spread, 1 + spread, (count, 1, 1))

    chroma = factor(settings.saturation).ravel() * np.exp(
        1j * math.tau * rng.uniform(-settings.hue, settings.hue, count)
    )
    in_yiq = np.zeros((count, 3, 3))
    in_yiq[:, 0, 0] = 1
    in_yiq[:, 1, 1] = in_yiq[:, 2, 2] = chroma.real
    in_yiq[:, 2, 1], in_yiq[:, 1, 2] = chroma.imag, -chroma.imag
    gain, contrast = factor(settings.brightness) / 255, factor(settings.contrast)
    colour = np.stack(
        [
            gain * contrast * (FROM_YIQ @ in_yiq @ TO_YIQ),
            gain * (1 - contrast) * np.tile(LUMA, (3, 1)),
        ]
    )

    routes = np.tile(np.eye(views), (count, 1, 1))
    routes[:mirrored] = np.eye(views)[::-1]
    if views == 3:
        blocked = np.flatnonzero(rng.random(count) < settings.blocked_side_share)
        routes[blocked, rng.choice([0, 2], len(blocked))] = 0
    # For row vectors: from view v's channel c to view w's channel d.
    matrices = (
        routes.transpose(0, 2, 1)[:, :, None, :, None] * colour.swapaxes(2, 3)[:, :, None, :, None]
    )
    return matrices.reshape(2, count, 3 * views, 3 * views).astype(np.float32)


def _blur(pixels: torch.Tensor, sigma_px: float) -> torch.Tensor:
    side = math.exp(-0.5 / sigma_px**2)
    taps = np.array([side, 1, side], np.float32) / (1 + 2 * side)
    channels = pixels.shape[1]
    kernel = torch.from_numpy(np.tile(np.outer(taps, taps), (channels, 1, 1, 1)))
    padded = functional.pad(pixels, (1, 1, 1, 1), mode="replicate")
    return functional.conv2d(padded, kernel.to(pixels, non_blocking=True), groups=channels)

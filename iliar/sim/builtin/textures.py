"""The grain of the ground and the panorama of the sky."""

import math
from functools import cache

import cv2
import numpy as np

from iliar.sim.scene import Scene

GRAIN_TEXELS = 512
GRAIN_LEVELS = 8
TEXEL_M = 0.07
SKY_COLUMNS = 2048
SKY_ROWS_PER_RAD = 160


def _tiling_noise(rng: np.random.Generator, shape: tuple[int, int], slope: float) -> np.ndarray:
    """Unit-variance noise whose amplitude falls as frequency to the power of `slope`."""
    noise = np.fft.irfft2(np.fft.rfft2(rng.standard_normal(shape)) * _falloff(shape, slope), shape)
    return (noise / noise.std()).astype(np.float32)


@cache
def _falloff(shape: tuple[int, int], slope: float) -> np.ndarray:
    frequency = np.hypot(np.fft.fftfreq(shape[0])[:, None], np.fft.rfftfreq(shape[1]))
    frequency[0, 0] = np.inf
    return frequency**-slope


@cache
def grain_pyramid() -> tuple[np.ndarray, np.ndarray]:
    """Ever coarser copies of one tiling texture, flattened, and where each starts.

    Far ground reads a coarse copy, which is why it does not shimmer.
    """
    levels = [_tiling_noise(np.random.default_rng(0), (GRAIN_TEXELS, GRAIN_TEXELS), 0.85)]
    while len(levels) < GRAIN_LEVELS:
        half = len(levels[-1]) // 2
        levels.append(levels[-1].reshape(half, 2, half, 2).mean(axis=(1, 3)))
    levels[-1][:] = 0
    starts = np.cumsum([0, *(level.size for level in levels[:-1])])
    return np.concatenate([level.ravel() for level in levels]), starts


def sky_panorama(scene: Scene, rng: np.random.Generator, rows: int) -> np.ndarray:
    """(rows, SKY_COLUMNS, 3) uint8: sky, clouds and far hills, from the horizon upwards."""
    columns = SKY_COLUMNS // 4
    elevation_rad = (np.arange(rows, dtype=np.float32)[:, None] + 0.5) / SKY_ROWS_PER_RAD
    # Colours come first, because NumPy is slow along a last axis of three.
    haze, sky, foliage = np.array([scene.haze, scene.sky, scene.foliage], "f")[..., None, None]
    image = haze + (sky - haze) * (1 - np.exp(-5 * elevation_rad))
    billows = _tiling_noise(rng, (max(rows, 8), columns), 1.7)[:rows]
    image = image + (0.96 - image) * np.clip(0.6 * billows + 1.4 * scene.clouds - 0.9, 0, 0.9)

    for distance_m, height_rad in ((700, 0.06), (350, 0.025)):
        ridge_rad = height_rad * (0.8 + 0.4 * _tiling_noise(rng, (1, columns), 1.4))
        cover = np.clip((ridge_rad - elevation_rad) * SKY_ROWS_PER_RAD + 0.5, 0, 1)
        clear = math.exp(-3 * distance_m / scene.visibility_m)
        image += cover * (haze + (foliage - haze) * clear - image)
    # Fog is a layer on the ground: the lower the view, the more of it is in the way.
    clear_sky = np.exp(-25 / (scene.visibility_m * np.maximum(elevation_rad, 0.08)))
    image = (haze + (image - haze) * clear_sky) * (255 * scene.light)
    return cv2.resize(cv2.merge(list(np.clip(image, 0, 255).astype(np.uint8))), (SKY_COLUMNS, rows))

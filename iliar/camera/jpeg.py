"""JPEG bytes to network input, for training and for the car, and images to JPEG bytes."""

import cv2
import numpy as np
import simplejpeg

from iliar.camera.rig import Frames

MAX_PIXELS = 2**25


class BrokenImage(ValueError):
    pass


def encode(rgb: np.ndarray, quality: int) -> bytes:
    return simplejpeg.encode_jpeg(rgb, quality, colorspace="RGB", colorsubsampling="420")


def decode(jpeg: bytes, size_px: tuple[int, int] | None = None) -> np.ndarray:
    """An (height, width, 3) uint8 RGB image, stretched to `size_px` (height, width) if given."""
    try:
        height_px, width_px, *_ = simplejpeg.decode_jpeg_header(jpeg)
        if height_px * width_px > MAX_PIXELS:
            raise ValueError(f"{width_px}x{height_px} is over the limit of {MAX_PIXELS} pixels")
        rgb = simplejpeg.decode_jpeg(jpeg, colorspace="RGB")
    except (ValueError, KeyError, IndexError) as error:
        raise BrokenImage(f"broken JPEG ({error})") from error
    return rgb if size_px is None else resize(rgb, size_px)


def decode_views(frames: Frames, size_px: tuple[int, int]) -> list[np.ndarray]:
    """Left, centre and right, as every network sees them. A missing side camera is black."""
    return [
        decode(frame, size_px) if frame or is_centre else np.zeros((*size_px, 3), np.uint8)
        for frame, is_centre in zip(frames, (False, True, False), strict=True)
    ]


def resize(rgb: np.ndarray, size_px: tuple[int, int]) -> np.ndarray:
    if rgb.shape[:2] == size_px:
        return rgb
    return cv2.resize(rgb, size_px[::-1], interpolation=cv2.INTER_AREA)


def to_network_input(rgb: np.ndarray) -> np.ndarray:
    """One input of the ONNX contract: float32 (1, 3, height, width), from 0 to 1."""
    planes = np.array([cv2.split(rgb)], np.float32)
    planes *= 1 / 255
    return planes

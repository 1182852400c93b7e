"""JPEG bytes to network input, for training and for the car, and images to JPEG bytes."""

import re

import cv2
import numpy as np
import simplejpeg

from iliar.camera.rig import Frames

MAX_PIXELS = 2**25
START_OF_IMAGE, START_OF_SCAN, END_OF_IMAGE = b"\xff\xd8", b"\xff\xda", b"\xff\xd9"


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
        rgb = _decode_whole(jpeg)
    except (ValueError, KeyError, IndexError) as error:
        raise BrokenImage(f"broken JPEG ({error})") from error
    return rgb if size_px is None else resize(rgb, size_px)


def decode_any(image: bytes) -> np.ndarray:
    """As `decode`, but also for PNG and the other formats that OpenCV reads."""
    if image.startswith(START_OF_IMAGE):
        return decode(image)
    bgr = cv2.imdecode(np.frombuffer(image, np.uint8), cv2.IMREAD_COLOR) if image else None
    if bgr is None:
        raise BrokenImage("empty or unknown image")
    return cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB)


def size_px(jpeg: bytes) -> tuple[int, int]:
    """The height and width of a valid JPEG."""
    height_px, width_px, *_ = simplejpeg.decode_jpeg_header(jpeg)
    return height_px, width_px


def _decode_whole(jpeg: bytes) -> np.ndarray:
    """Many USB webcams pad their data before a marker, which libjpeg reports as corruption."""
    try:
        return simplejpeg.decode_jpeg(jpeg, colorspace="RGB")
    except ValueError as error:
        # Corrupt data also leaves bytes over at the end, but those are not zeros.
        is_padded = re.search(r"extraneous bytes before marker 0x(?!d9)", str(error)) or (
            "extraneous bytes" in str(error) and b"\0" + END_OF_IMAGE in jpeg
        )
        if not is_padded:
            raise
    # libjpeg reports only its first complaint, so look for lost data here. It paints that grey.
    rgb = simplejpeg.decode_jpeg(jpeg, colorspace="RGB", strict=False)
    scan, end, _ = jpeg.rpartition(START_OF_SCAN)[2].partition(END_OF_IMAGE)
    restarts = re.findall(rb"\xff([\xd0-\xd7])", scan)
    in_order = all(marker[0] % 8 == count % 8 for count, marker in enumerate(restarts))
    if not end or not in_order or (rgb[-1, -2:] == 128).all():
        raise ValueError("part of its data is missing")
    return rgb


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

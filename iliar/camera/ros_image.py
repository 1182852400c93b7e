"""ROS's `Image` and `CompressedImage` messages as pixels or JPEG bytes, without ROS."""

import re
from typing import Any

import cv2
import numpy as np

from iliar.camera import jpeg
from iliar.errors import UserError

BAYER = {
    "bayer_rggb": cv2.COLOR_BayerRGGB2RGB,
    "bayer_bggr": cv2.COLOR_BayerBGGR2RGB,
    "bayer_gbrg": cv2.COLOR_BayerGBRG2RGB,
    "bayer_grbg": cv2.COLOR_BayerGRBG2RGB,
}
# Channels, and how they become RGB. Each of these comes with 8 and with 16 bits.
LAYOUTS: dict[str, tuple[int, int | None]] = {
    "rgb": (3, None),
    "bgr": (3, cv2.COLOR_BGR2RGB),
    "rgba": (4, cv2.COLOR_RGBA2RGB),
    "bgra": (4, cv2.COLOR_BGRA2RGB),
    "mono": (1, cv2.COLOR_GRAY2RGB),
    **{name: (1, conversion) for name, conversion in BAYER.items()},
}
ENCODINGS = {f"{name}{bits}": layout for name, layout in LAYOUTS.items() for bits in (8, 16)} | {
    "yuv422": (2, cv2.COLOR_YUV2RGB_UYVY),
    "uyvy": (2, cv2.COLOR_YUV2RGB_UYVY),
    "yuv422_yuy2": (2, cv2.COLOR_YUV2RGB_YUY2),
    "yuyv": (2, cv2.COLOR_YUV2RGB_YUY2),
}


def to_rgb(message: Any) -> np.ndarray:
    """An (height, width, 3) uint8 image. Raises `BrokenImage`."""
    if not hasattr(message, "format"):
        return _raw_to_rgb(message)
    rgb = jpeg.decode_any(bytes(message.data))
    if _has_swapped_colours(message.format):
        return cv2.cvtColor(rgb, cv2.COLOR_BGR2RGB)
    demosaic = _demosaic_code(message.format)
    # Some publishers demosaic before they compress, and still name the sensor's encoding.
    if demosaic is not None and np.array_equal(rgb[..., 0], rgb[..., 2]):
        return cv2.cvtColor(cv2.extractChannel(rgb, 1), demosaic)
    return rgb


def to_jpeg(message: Any, quality: int) -> bytes:
    """A JPEG in true colours passes through unchanged, and unchecked. Raises `BrokenImage`."""
    if hasattr(message, "format"):
        image, format = bytes(message.data), message.format
        needs_work = _has_swapped_colours(format) or _demosaic_code(format) is not None
        if image.startswith(jpeg.START_OF_IMAGE) and not needs_work:
            return image
    return jpeg.encode(to_rgb(message), quality)


def _has_swapped_colours(format: str) -> bool:
    """A format is like "rgb8; jpeg compressed bgr8": the camera's encoding, then the codec's.

    OpenCV's codecs take BGR. Unless the second part says that they got it, the subscriber of
    `compressed_image_transport` takes a colour image to have gone in as RGB.
    """
    encoding, separator, codec = format.partition(";")
    is_colour = re.fullmatch(r"(rgb|bgr)a?(8|16)", encoding)
    return bool(separator and is_colour and "compressed bgr" not in codec)


def _demosaic_code(format: str) -> int | None:
    return next((code for name, code in BAYER.items() if format.startswith(name)), None)


def _raw_to_rgb(message: Any) -> np.ndarray:
    if message.encoding not in ENCODINGS:
        raise UserError(
            f"Images encoded as '{message.encoding}' cannot be read; publish rgb8, bgr8, mono8, "
            "Bayer or YUV 4:2:2, or use the compressed topic."
        )
    channels, conversion = ENCODINGS[message.encoding]
    sample_bytes = 2 if message.encoding.endswith("16") else 1
    height, row_bytes = message.height, message.width * channels * sample_bytes
    data = np.frombuffer(message.data, np.uint8)
    if not 0 < row_bytes <= message.step or not 0 < len(data) == height * message.step:
        raise jpeg.BrokenImage("its size does not match its data")
    high_byte = 0 if message.is_bigendian else sample_bytes - 1
    rows = data.reshape(height, message.step)[:, high_byte:row_bytes:sample_bytes]
    pixels = np.ascontiguousarray(rows).reshape(height, message.width, channels)
    return pixels if conversion is None else cv2.cvtColor(pixels, conversion)

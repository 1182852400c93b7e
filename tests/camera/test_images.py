import re
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from iliar.camera import jpeg, ros_image
from iliar.errors import UserError

ORANGE = np.full((16, 16, 3), (220, 120, 20), np.uint8)


def mosaic(pattern):
    return np.tile(ORANGE[0, 0][["rgb".index(colour) for colour in pattern]].reshape(2, 2), (8, 8))


def encoded(pixels, suffix=".jpg", *options):
    return cv2.imencode(suffix, pixels, [cv2.IMWRITE_JPEG_QUALITY, 100, *options])[1].tobytes()


def test_a_webcams_padding_is_fine_but_lost_data_is_not():
    noise = np.random.default_rng(0).integers(0, 256, (64, 64, 3), np.uint8)
    clean = encoded(noise, ".jpg", cv2.IMWRITE_JPEG_RST_INTERVAL, 4)
    padded = re.sub(rb"\xff[\xd0-\xd7\xd9]", lambda marker: bytes(16) + marker[0], clean)
    assert np.array_equal(jpeg.decode(padded), jpeg.decode(clean))
    assert np.array_equal(jpeg.decode(clean[:-2] + bytes(16) + clean[-2:]), jpeg.decode(clean))
    without_a_row = padded[: padded.index(b"\xff\xd1")] + padded[padded.index(b"\xff\xd2") :]
    for broken in (clean[:-900], padded[:-900], padded[:-900] + b"\xff\xd9", without_a_row):
        with pytest.raises(jpeg.BrokenImage):
            jpeg.decode(broken)


@pytest.mark.parametrize("suffix", [".jpg", ".png"])
@pytest.mark.parametrize(
    ("format", "given_to_opencv"),
    [
        ("jpeg", ORANGE[..., ::-1]),
        ("rgb8; jpeg compressed bgr8", ORANGE[..., ::-1]),
        ("rgb8; jpeg compressed rgb8", ORANGE),
        ("bgr8; jpeg compressed ", ORANGE),
        ("yuv422; jpeg compressed bgr8", ORANGE[..., ::-1]),
        ("bayer_rggb8; jpeg compressed ", mosaic("rggb")),
        ("bayer_gbrg8; png compressed mono8", mosaic("gbrg")),
        ("bayer_rggb8; jpeg compressed bgr8", ORANGE[..., ::-1]),
    ],
)
def test_a_compressed_image_has_the_colours_that_its_format_says(format, given_to_opencv, suffix):
    message = SimpleNamespace(format=format, data=encoded(given_to_opencv, suffix))
    assert jpeg.decode(ros_image.to_jpeg(message, 95))[8, 8] == pytest.approx(ORANGE[0, 0], abs=5)


@pytest.mark.parametrize(
    ("encoding", "pixels"),
    [
        ("rgb8", ORANGE),
        ("bgr16", (ORANGE[..., ::-1].astype(int) * 256).astype(">u2")),
        ("bayer_grbg16", (mosaic("grbg").astype(int) * 256).astype("<u2")),
        *[(f"bayer_{each}8", mosaic(each)) for each in ("rggb", "bggr", "gbrg", "grbg")],
    ],
)
def test_raw_encodings(encoding, pixels):
    message = SimpleNamespace(encoding=encoding, height=16, width=16, data=pixels.tobytes())
    message.step, message.is_bigendian = pixels.nbytes // 16, pixels.dtype.byteorder == ">"
    assert np.array_equal(ros_image.to_rgb(message), ORANGE)
    message.encoding = "32FC1"
    with pytest.raises(UserError, match="32FC1"):
        ros_image.to_rgb(message)

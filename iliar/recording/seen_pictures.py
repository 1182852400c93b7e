"""A short list, for an ONNX file's metadata, of the frames that its network was trained on.

It has the CRC-32 of each centre JPEG. If there are many, it keeps only those that a `stride`
divides. Any recording has such frames at about that spacing, and they answer for their neighbours.
"""

import base64

import numpy as np

from iliar.recording.dataset import Dataset

METADATA_KEY = "trained_frames"
MAX_LISTED = 8192  # 44 kB of text


def describe_seen(picture_crc32: np.ndarray) -> str:
    """STRIDE:BASE64."""
    listed, stride = np.unique(picture_crc32), 1
    while len(listed) > MAX_LISTED:
        stride *= 2
        listed = listed[listed % stride == 0]
    return f"{stride}:{base64.b64encode(listed.astype('<u4').tobytes()).decode()}"


def seen_rows(description: str, dataset: Dataset) -> np.ndarray | None:
    """A mask of the rows that were trained on. None if the description is missing or damaged."""
    stride, _, text = description.partition(":")
    try:
        listed = np.frombuffer(base64.b64decode(text, validate=True), "<u4")
        if not 0 < int(stride) < 2**32:
            return None
    except ValueError:
        return None
    pictures, recording = (dataset.table[key].to_numpy() for key in ("picture_crc32", "recording"))
    probes = np.flatnonzero(pictures % int(stride) == 0)
    if not len(probes):
        return np.zeros(len(pictures), bool)
    # Recordings are set far apart, so that one with a probe of its own never asks another's.
    place = np.arange(len(pictures)) + recording * len(pictures)
    nearest = np.searchsorted((place[probes[1:]] + place[probes[:-1]]) / 2, place)
    return np.isin(pictures[probes], listed)[nearest]

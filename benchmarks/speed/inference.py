"""An exported network on one core: through iliar's policy, and the plain way."""

import io
import itertools
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.speed.timing import median_call_s
from iliar.camera import jpeg
from iliar.camera.rig import Frames
from iliar.control import policy
from iliar.donkeycar_part import Pilot
from iliar.recording.dataset import open_dataset


def policy_ms(model: str, root: str, size_px: list[int]) -> float:
    return 1000 * median_call_s(policy.Policy(Path(model)).predict, _frames(root, size_px))


def part_ms(model: str, root: str) -> float:
    """The Donkeycar part: its picture checks, the network, the follower and the pedals."""
    dataset, clock = open_dataset([Path(root)]), itertools.count(step=0.05)
    pilot = Pilot(model, cruise_mps=0.3, full_throttle_mps=1.1, clock=clock.__next__)
    pictures = [jpeg.decode(dataset.frames(row).centre) for row in range(len(dataset.table))]
    return 1000 * median_call_s(pilot.run, pictures)


def plain_ms(model: str, root: str, size_px: list[int]) -> float:
    options = policy.ort.SessionOptions()
    options.intra_op_num_threads = 1
    session = policy.ort.InferenceSession(Path(model, "model.onnx"), options)

    def to_input(content: bytes) -> np.ndarray:
        image = Image.open(io.BytesIO(content)).convert("RGB").resize(policy.CONTRACT_SIZE_PX)
        return np.asarray(image, np.float32).transpose(2, 0, 1)[None] / 255

    def steer(frames: Frames) -> None:
        session.run(None, dict(zip(policy.IMAGE_INPUTS, map(to_input, frames), strict=True)))

    return 1000 * median_call_s(steer, _frames(root, size_px))


def _frames(root: str, size_px: list[int]) -> list[Frames]:
    dataset = open_dataset([Path(root)])
    views = (
        jpeg.decode_views(dataset.frames(row), (size_px[0], size_px[1]))
        for row in range(0, len(dataset.table), 10)
    )
    return [Frames(*(jpeg.encode(view, quality=90) for view in three)) for three in views]
